# Builds a machine with a fake GPU in build/fake-gpu: warpsweep, a worker, a driver, and programs
# that nvcc has built.
set(root ${PROJECT_BINARY_DIR}/fake-gpu)
file(MAKE_DIRECTORY ${root}/bin)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/lib ${root}/lib SYMBOLIC)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/share ${root}/share SYMBOLIC)

add_library(fake_cuda SHARED driver.cc runtime.cc)
target_link_options(fake_cuda PRIVATE LINKER:-soname,libcuda.so.1)
add_library(fake_kernels MODULE kernels.cc)
target_include_directories(fake_kernels SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
foreach(target fake_cuda fake_kernels)
  target_link_libraries(${target} PRIVATE warpsweep_options)
  target_include_directories(${target} SYSTEM PRIVATE ${WARPSWEEP_CUPTI_HEADERS} ${WARPSWEEP_CUDA_ROOT}/include)
  # The programs that load them have no sanitizer.
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${root} UNITY_BUILD OFF)
endforeach()
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 NO_SONAME ON)

warpsweep_program(fake_worker SOURCES worker.cc USES warpsweep_gpu_worker ${CMAKE_DL_LIBS})
target_compile_definitions(fake_worker PRIVATE WARPSWEEP_REAL_WORKER="$<TARGET_FILE:warpsweep-worker>")
target_compile_options(fake_worker PRIVATE -O0)
set_target_properties(fake_worker PROPERTIES OUTPUT_NAME warpsweep-worker RUNTIME_OUTPUT_DIRECTORY ${root}/bin)

set(made ${root}/bin/warpsweep)
add_custom_command(OUTPUT ${made} COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:warpsweep> ${made} DEPENDS warpsweep)
foreach(source ${PROJECT_SOURCE_DIR}/examples/capture/dust.cu ${PROJECT_SOURCE_DIR}/tests/capture/programs/oddities.cu)
  cmake_path(GET source STEM name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(FIND "${text}" "namespace {" host_code)
  string(SUBSTRING "${text}" 0 ${host_code} text)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "${text}" @ONLY)
  add_custom_command(OUTPUT ${root}/${name} DEPENDS ${source} fake_cuda
    COMMAND ${CMAKE_CUDA_COMPILER} -gencode arch=compute_90,code=sm_90 -no-compress -cudart none --cudadevrt none
            ${source} -o ${root}/${name} -Xlinker $<TARGET_FILE:fake_cuda>,-rpath,${root})
  list(APPEND made ${root}/${name})
endforeach()
add_custom_target(fake_gpu DEPENDS ${made})
add_dependencies(fake_gpu fake_kernels fake_worker programs warpsweep-inject)
