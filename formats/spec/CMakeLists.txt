warpsweep_library(warpsweep_spec_formats
  SOURCES assets.cc build_flags.cc entry.cc header_set.cc npy.cc spec_file.cc t1_arguments.cc
          t1_reader.cc toml_entry.cc toml_reader.cc toml_steps.cc toml_workloads.cc values.cc writers/header_writer.cc
          writers/launch_advice.cc writers/launch_writer.cc writers/patch_writer.cc writers/selection.cc writers/source_copy.cc writers/result_writers.cc
  USES warpsweep_spec warpsweep_formats)
target_link_libraries(warpsweep_spec_formats PRIVATE tomlplusplus::tomlplusplus)
