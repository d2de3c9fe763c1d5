# The registry: a family is a folder and a line here. Its folder holds family.cc, device.cuh and
# harness.cu, which define GetFamily() and MakeHarness() in the namespace of the folder's name.
set(families
  reduce
  scan)

set(entries "")
foreach(family IN LISTS families)
  string(APPEND entries " X(${family})")
  list(APPEND host_sources ${family}/family.cc)
  list(APPEND device_sources ${family}/device.cuh)
  list(APPEND harness_sources ${family}/harness.cu)
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/warpsweep_families.h
  CONTENT "#pragma once\n#define WARPSWEEP_FAMILIES(X)${entries}\n")

warpsweep_library(warpsweep_kernels
  SOURCES family.cc item_type.cc ranges.cc registry.cc sum/options.cc ${host_sources}
  USES warpsweep_core)

if(WARPSWEEP_CUDA)
  warpsweep_library(warpsweep_harnesses
    SOURCES harness.cc sum/harness.cc sum/reference.cu ${harness_sources}
    USES warpsweep_kernels warpsweep_gpu)
  warpsweep_embed(warpsweep_harnesses DeviceSources FILES ${device_sources})
  # They hold CUB's host code and no kernel, so one device pass is enough.
  warpsweep_cuda_sources(${harness_sources})
  warpsweep_cuda_sources(ALL_ARCHS sum/reference.cu)
endif()
