find_package(GTest REQUIRED)
include(GoogleTest)

# warpsweep_suite(FOLDER USES target... [PROPERTIES name value...]): one test program from the folder's sources.
function(warpsweep_suite folder)
  cmake_parse_arguments(ARG "" "" "USES;PROPERTIES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  warpsweep_program(${folder}_tests SOURCES ${sources}
    USES ${ARG_USES} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${folder}_tests PRIVATE WARPSWEEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST
    PROPERTIES TIMEOUT 300 ${ARG_PROPERTIES})
endfunction()

warpsweep_suite(core USES warpsweep_core)
warpsweep_suite(search USES warpsweep_search)
warpsweep_suite(formats USES warpsweep_formats)
warpsweep_suite(spec USES warpsweep_spec_formats)
warpsweep_suite(kernels USES warpsweep_kernels)
warpsweep_suite(db USES warpsweep_db)
warpsweep_suite(worker USES warpsweep_proof warpsweep_worker)
warpsweep_suite(server USES warpsweep_session warpsweep_worker)
warpsweep_suite(cli USES warpsweep_os nlohmann_json::nlohmann_json)
add_dependencies(cli_tests programs)

if(WARPSWEEP_CUDA)
  warpsweep_suite(compile USES warpsweep_gpu_worker)
  add_dependencies(compile_tests programs)
  # They take turns on the GPU, since each would see the others as a disturbance.
  warpsweep_suite(gpu USES warpsweep_gpu_worker PROPERTIES RESOURCE_LOCK gpu)
  warpsweep_embed(gpu_tests PlantedSource FILES gpu/planted.cuh)
  add_dependencies(gpu_tests programs)
endif()
