find_package(GTest REQUIRED)
include(GoogleTest)

# warpsweep_suite(FOLDER USES target... [PROPERTIES name value...]): one test program from the folder's sources.
function(warpsweep_suite folder)
  cmake_parse_arguments(ARG "" "" "USES;PROPERTIES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  warpsweep_program(${folder}_tests SOURCES ${sources}
    USES ${ARG_USES} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${folder}_tests PRIVATE WARPSWEEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising GoogleMock takes far longer than it saves. These two suites simulate in their own code.
  if(NOT folder MATCHES "^(search|worker)$")
    target_compile_options(${folder}_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  endif()
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST
    PROPERTIES TIMEOUT 600 ${ARG_PROPERTIES})
endfunction()

file(GLOB own_types ${PROJECT_SOURCE_DIR}/examples/own-type/*.cuh)
warpsweep_library(warpsweep_test_variants USES warpsweep_kernels)
warpsweep_embed(warpsweep_test_variants OwnTypeSources FILES ${own_types})

warpsweep_suite(core USES warpsweep_core)
warpsweep_suite(search USES warpsweep_proof warpsweep_search)
warpsweep_suite(formats USES warpsweep_formats)
warpsweep_suite(spec USES warpsweep_os warpsweep_spec_formats)
# Only compiled here, so that the fuzz targets keep up with the code and are linted.
warpsweep_library(warpsweep_fuzz_entries
  SOURCES fuzz/expression.cc fuzz/ncu_report.cc fuzz/schedule.cc fuzz/spec_file.cc fuzz/spec_message.cc
  USES warpsweep_spec_formats)
set_target_properties(warpsweep_fuzz_entries PROPERTIES UNITY_BUILD OFF)  # Each has the entry point.
warpsweep_suite(kernels USES warpsweep_test_variants)
warpsweep_suite(db USES warpsweep_db)
warpsweep_suite(worker USES warpsweep_proof warpsweep_replay)
warpsweep_suite(server
  USES warpsweep_session warpsweep_spec_formats warpsweep_winner_formats warpsweep_worker)
warpsweep_suite(cli USES warpsweep_db warpsweep_formats warpsweep_replay)
add_library(faulty_disk MODULE support/faulty_disk.cc)
target_link_libraries(faulty_disk PRIVATE warpsweep_options)
set_target_properties(faulty_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} UNITY_BUILD OFF)
add_dependencies(cli_tests programs faulty_disk)

if(WARPSWEEP_CUDA)
  add_test(NAME Compatibility.EveryReleasesDataAndFieldsHold
    COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/compatibility/releases.py $<TARGET_FILE:warpsweep>)
  warpsweep_suite(compile
    USES warpsweep_gpu_worker warpsweep_search warpsweep_spec_formats warpsweep_test_variants
         warpsweep_winner_formats)
  target_compile_definitions(compile_tests PRIVATE WARPSWEEP_NVCC="${CMAKE_CUDA_COMPILER}")
  add_library(fake_nvml MODULE support/fake_nvml.cc)
  target_link_libraries(fake_nvml PRIVATE warpsweep_options)
  target_include_directories(fake_nvml SYSTEM PRIVATE ${WARPSWEEP_NVML})
  set_target_properties(fake_nvml PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} UNITY_BUILD OFF)
  add_dependencies(compile_tests programs fake_nvml)
  # Python's tests load this first, and it then answers to the driver's name.
  add_library(fake_driver MODULE python/host/fake_driver.cc)
  target_link_libraries(fake_driver PRIVATE warpsweep_options)
  target_include_directories(fake_driver SYSTEM PRIVATE ${WARPSWEEP_CUDA_ROOT}/include)
  target_link_options(fake_driver PRIVATE LINKER:-soname,libcuda.so.1)
  set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda-fake
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} UNITY_BUILD OFF)
  # This suite runs harnesses on the CPU, so the runtime's calls go to harness/host_cuda.cc.
  warpsweep_suite(harness USES warpsweep_harnesses warpsweep_test_variants)
  target_compile_definitions(harness_tests PRIVATE WARPSWEEP_CXX="${CMAKE_CXX_COMPILER}")
  file(READ harness/host_cuda.cc stand_ins)
  string(REGEX MATCHALL "__wrap_[A-Za-z]+" stand_ins "${stand_ins}")
  list(TRANSFORM stand_ins REPLACE "__wrap_" "LINKER:--wrap=")
  target_link_options(harness_tests PRIVATE ${stand_ins})
  add_test(NAME Example.UseHeaderBuilds
    COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${PROJECT_SOURCE_DIR}/examples/use-header
            ${PROJECT_BINARY_DIR}/use-header --build-generator ${CMAKE_GENERATOR}
            --build-options -DWARPSWEEP=$<TARGET_FILE:warpsweep>
                            -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER})
  set_tests_properties(Example.UseHeaderBuilds PROPERTIES
    ENVIRONMENT WARPSWEEP_DB=${PROJECT_BINARY_DIR}/none.db)
  add_test(NAME Example.GemmBuildsWithThePackage
    COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${PROJECT_SOURCE_DIR}/examples/gemm
            ${PROJECT_BINARY_DIR}/gemm --build-generator ${CMAKE_GENERATOR}
            --build-options -DCMAKE_PREFIX_PATH=${PROJECT_BINARY_DIR}
                            -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER})
  if(TARGET warpsweep-inject)
    add_subdirectory(capture/fake)
    warpsweep_suite(capture USES warpsweep_capture)
    target_compile_definitions(capture_tests PRIVATE WARPSWEEP_FAKE_GPU="${PROJECT_BINARY_DIR}/fake-gpu")
    add_dependencies(capture_tests fake_gpu)
  endif()
  # They take turns on the GPU, since each would see the others as a disturbance.
  warpsweep_suite(gpu
    USES warpsweep_gpu_worker warpsweep_session warpsweep_spec_formats warpsweep_test_variants
    PROPERTIES RESOURCE_LOCK gpu)
  warpsweep_embed(gpu_tests PlantedSource FILES gpu/planted.cuh)
  warpsweep_embed(gpu_tests CapturedProgram FILES capture/programs/oddities.cu)
  file(GLOB own_sources cases/checks/*/k.*
    ../examples/saxpy/* ../examples/launcher/* ../examples/struct/* ../examples/tensor-map/*)
  warpsweep_embed(gpu_tests OwnSources
    FILES gpu/features.cuh gpu/planted_variants.cuh gpu/sums.cuh ${own_sources})
  add_dependencies(gpu_tests programs)
endif()
