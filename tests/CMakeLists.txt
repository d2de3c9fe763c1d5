find_package(GTest REQUIRED)
include(GoogleTest)

# warpsweep_suite(FOLDER USES target... [PROPERTIES name value...]): one test program from the folder's sources.
function(warpsweep_suite folder)
  cmake_parse_arguments(ARG "" "" "USES;PROPERTIES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  warpsweep_program(${folder}_tests SOURCES ${sources}
    USES ${ARG_USES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST
    PROPERTIES TIMEOUT 300 ${ARG_PROPERTIES})
endfunction()

warpsweep_suite(core USES warpsweep_core)
warpsweep_suite(search USES warpsweep_search)
warpsweep_suite(formats USES warpsweep_formats)

if(WARPSWEEP_CUDA)
  # They take turns on the GPU, since each would see the others as a disturbance.
  warpsweep_suite(gpu USES warpsweep_gpu_worker PROPERTIES RESOURCE_LOCK gpu)
  warpsweep_embed(gpu_tests PlantedSource FILES gpu/planted.cuh)
  add_dependencies(gpu_tests programs)
endif()
