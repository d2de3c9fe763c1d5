find_package(GTest REQUIRED)
include(GoogleTest)

# warpsweep_suite(FOLDER target...): one test program from the folder's sources.
function(warpsweep_suite folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  warpsweep_program(${folder}_tests SOURCES ${sources}
    USES ${ARGN} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

warpsweep_suite(core warpsweep_core)
warpsweep_suite(search warpsweep_search)
warpsweep_suite(formats warpsweep_formats)
