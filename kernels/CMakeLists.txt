# The registry: a family is a folder with a family.cc, which defines GetFamily() in the namespace
# declared::FOLDER. A quick family also has a dispatch file, which defines MakeBinder() there.
function(list_folders variable pattern)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */${pattern})
  list(TRANSFORM files REPLACE "(.*)/.*" "X(\\1)")
  list(JOIN files " " joined)
  set(${variable} ${joined} PARENT_SCOPE)
endfunction()
list_folders(all family.cc)
list_folders(quick dispatch.*)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/warpsweep_families.h CONTENT "#pragma once
#define WARPSWEEP_FAMILIES(X) ${all}
#define WARPSWEEP_QUICK_FAMILIES(X) ${quick}\n")

file(GLOB host_sources CONFIGURE_DEPENDS shared/*.cc */family.cc)
warpsweep_library(warpsweep_kernels
  SOURCES family.cc ranges.cc registry.cc shipped.cc variant_name.cc ${host_sources}
  USES warpsweep_core)
set_target_properties(warpsweep_kernels PROPERTIES UNITY_BUILD_BATCH_SIZE 24)
file(GLOB device_sources CONFIGURE_DEPENDS */*.cuh */shared.h shared/device/*)
warpsweep_embed(warpsweep_kernels DeviceSources FILES ${device_sources})
file(GLOB shipped CONFIGURE_DEPENDS */shipped.json)
warpsweep_embed(warpsweep_kernels ShippedFiles FILES ${shipped})

if(WARPSWEEP_CUDA)
  file(GLOB harness CONFIGURE_DEPENDS shared/harness/*.cc */dispatch.cc)
  file(GLOB cub_dispatches CONFIGURE_DEPENDS */dispatch.cu)
  warpsweep_library(warpsweep_harnesses
    SOURCES harness.cc ${harness} ${cub_dispatches}
    USES warpsweep_kernels warpsweep_gpu)
  # They hold CUB's host code and no kernel, so one device pass is enough.
  warpsweep_cuda_sources(${cub_dispatches})
endif()
