warpsweep_program(search_bench
  SOURCES main.cc replay.cc ${PROJECT_SOURCE_DIR}/tests/search/landscapes.cc
  USES warpsweep_formats warpsweep_proof warpsweep_search)
