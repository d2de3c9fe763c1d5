warpsweep_library(warpsweep_capture
  SOURCES folder.cc forecast.cc symbol.cc write_specs.cc
          describe/arguments.cc describe/draft.cc describe/formula.cc describe/proposal.cc
          describe/settle.cc describe/source_facts.cc describe/source_finder.cc
          record/address_table.cc record/data_store.cc record/installation.cc record/photographer.cc
          record/program.cc record/recorder.cc record/tally.cc
  USES warpsweep_spec_formats)

if(NOT WARPSWEEP_CUDA)
  return()
endif()
set(cupti_roots ${WARPSWEEP_CUDA_ROOT} ${WARPSWEEP_CUDA_ROOT}/extras/CUPTI ${WARPSWEEP_DEPS}/cupti)
find_path(WARPSWEEP_CUPTI_HEADERS cupti.h HINTS ${cupti_roots} PATH_SUFFIXES include NO_DEFAULT_PATH)
find_file(WARPSWEEP_CUPTI libcupti.so.13 HINTS ${cupti_roots} PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH)
if(NOT WARPSWEEP_CUPTI_HEADERS OR NOT WARPSWEEP_CUPTI)
  message(STATUS "CUPTI is missing, so `warpsweep capture` will not work. scripts/setup fetches it.")
  return()
endif()

# It is loaded into other people's programs, so it needs no library but the C runtime, and exports
# one name.
add_library(warpsweep-inject MODULE inject/inject.cc inject/stop.cc inject/timing.cc inject/witness.cc)
target_link_libraries(warpsweep-inject PRIVATE warpsweep_options nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_include_directories(warpsweep-inject SYSTEM PRIVATE ${WARPSWEEP_CUPTI_HEADERS} ${WARPSWEEP_CUDA_ROOT}/include)
target_compile_options(warpsweep-inject PRIVATE -fno-sanitize=all)
target_link_options(warpsweep-inject PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/inject/exports.map LINKER:-z,nodelete)
set_target_properties(warpsweep-inject PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpsweep)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpsweep)
file(CREATE_LINK ${WARPSWEEP_CUPTI} ${PROJECT_BINARY_DIR}/lib/warpsweep/libcupti.so.13 SYMBOLIC)
