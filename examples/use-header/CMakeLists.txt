# A program that uses warpsweep's winners. It exports them when it is configured; a real project
# would commit the header, and export it again after tuning.
#
#   cmake -S examples/use-header -B build/use-header && cmake --build build/use-header
#   build/use-header/prefix-sums
cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "")
project(use_header LANGUAGES CXX CUDA)

find_program(WARPSWEEP warpsweep HINTS ${PROJECT_SOURCE_DIR}/../../build/bin ${PROJECT_SOURCE_DIR}/../../bin REQUIRED)
cmake_path(GET WARPSWEEP PARENT_PATH bin)
set(CCCL ${bin}/../share/warpsweep/cccl CACHE PATH "CCCL 3.5, which is newer than CUDA 13.0's own")

execute_process(
  COMMAND ${WARPSWEEP} export scan --type i32 --format cub -o ${PROJECT_BINARY_DIR}/tuned.cuh
  COMMAND_ERROR_IS_FATAL ANY)

add_executable(prefix-sums main.cu)
target_compile_features(prefix-sums PRIVATE cxx_std_17)
target_compile_definitions(prefix-sums PRIVATE NDEBUG)
target_include_directories(prefix-sums PRIVATE ${PROJECT_BINARY_DIR} ${CCCL})
