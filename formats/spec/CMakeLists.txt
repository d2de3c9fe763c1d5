warpsweep_library(warpsweep_spec_formats
  SOURCES assets.cc entry.cc header_writer.cc npy.cc result_writers.cc spec_file.cc t1_arguments.cc
          t1_reader.cc toml_entry.cc toml_reader.cc toml_steps.cc values.cc
  USES warpsweep_spec warpsweep_formats)
target_link_libraries(warpsweep_spec_formats PRIVATE tomlplusplus::tomlplusplus)
