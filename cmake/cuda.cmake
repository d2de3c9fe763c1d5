# Finds CUDA 13 and the pinned CCCL, and sets WARPSWEEP_CUDA to whether the GPU worker is built.

set(WARPSWEEP_DEPS ${PROJECT_SOURCE_DIR}/.deps CACHE PATH "Where scripts/setup puts downloads")
option(WARPSWEEP_WITH_CUDA "Build the GPU worker, if CUDA 13 and CCCL 3.5 are found" ON)

set(WARPSWEEP_CUDA OFF)
if(NOT WARPSWEEP_WITH_CUDA)
  return()
endif()

find_program(WARPSWEEP_NVCC nvcc
  HINTS ${WARPSWEEP_DEPS}/cuda/bin $ENV{CUDA_HOME}/bin $ENV{CUDA_PATH}/bin
  PATHS /usr/local/cuda/bin)
find_path(WARPSWEEP_CCCL cub/detail/delay_constructor.cuh
  HINTS ${WARPSWEEP_DEPS}/cccl/include/cccl NO_DEFAULT_PATH
  DOC "The folder that holds cub/, cuda/ and thrust/ of CCCL 3.5")
if(WARPSWEEP_NVCC)
  execute_process(COMMAND ${WARPSWEEP_NVCC} --version OUTPUT_VARIABLE nvcc_version)
  file(REAL_PATH ${WARPSWEEP_NVCC} nvcc)
  cmake_path(GET nvcc PARENT_PATH nvcc_folder)
  cmake_path(GET nvcc_folder PARENT_PATH WARPSWEEP_CUDA_ROOT)
  find_path(WARPSWEEP_NVML nvml.h HINTS ${WARPSWEEP_DEPS}/nvml/include ${WARPSWEEP_CUDA_ROOT}/include)
endif()
if(NOT nvcc_version MATCHES "release 13\\." OR NOT WARPSWEEP_CCCL OR NOT WARPSWEEP_NVML)
  message(STATUS "CUDA 13, CCCL 3.5 or nvml.h is missing, so the GPU worker is not built. "
    "scripts/setup fetches them.")
  return()
endif()

set(WARPSWEEP_CUDA ON)
set(CMAKE_CUDA_COMPILER ${nvcc})
# Set for each source instead; see warpsweep_cuda_sources.
set(CMAKE_CUDA_ARCHITECTURES OFF)
enable_language(CUDA)
# CMake 3.25.1 does not know the flag for C++20.
string(APPEND CMAKE_CUDA_FLAGS " -std=c++20")
unset(CMAKE_CUDA_STANDARD_DEFAULT)
set(CMAKE_CUDA_FLAGS_RELEASE "-O2 -DNDEBUG")
# Linked statically, the runtime loads the driver only when it is first used.
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
find_library(WARPSWEEP_CUDART cudart_static REQUIRED NO_DEFAULT_PATH
  HINTS ${WARPSWEEP_CUDA_ROOT}/lib64 ${WARPSWEEP_CUDA_ROOT}/lib)

add_library(warpsweep_cuda INTERFACE)
target_include_directories(warpsweep_cuda SYSTEM INTERFACE
  ${WARPSWEEP_CUDA_ROOT}/include ${WARPSWEEP_NVML})
# With -I, so that it comes before the toolkit's older copy.
target_compile_options(warpsweep_cuda INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:-I${WARPSWEEP_CCCL}>")
target_link_libraries(warpsweep_cuda INTERFACE ${WARPSWEEP_CUDART} Threads::Threads ${CMAKE_DL_LIBS} rt)

# The worker finds the headers that NVRTC needs beside itself, as it does in a bundle.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/warpsweep)
file(CREATE_LINK ${WARPSWEEP_CCCL} ${PROJECT_BINARY_DIR}/share/warpsweep/cccl SYMBOLIC)

# warpsweep_cuda_sources([ALL_ARCHS] file...): compiles for one architecture, or for them all.
function(warpsweep_cuda_sources)
  cmake_parse_arguments(ARG "ALL_ARCHS" "" "" ${ARGN})
  set(options -gencode=arch=compute_75,code=compute_75)
  if(ARG_ALL_ARCHS)
    foreach(arch 75 80 90 100 120)
      list(APPEND options -gencode=arch=compute_${arch},code=sm_${arch})
    endforeach()
  endif()
  set_source_files_properties(${ARG_UNPARSED_ARGUMENTS} PROPERTIES COMPILE_OPTIONS "${options}")
endfunction()
