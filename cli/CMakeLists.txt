warpsweep_program(warpsweep
  SOURCES arguments.cc best.cc catalogue.cc doctor.cc files.cc follow.cc jobs.cc local_worker.cc
          main.cc render.cc serve.cc session.cc spec.cc table.cc tune.cc
  USES warpsweep_formats warpsweep_replay warpsweep_server CLI11::CLI11)
set_source_files_properties(arguments.cc PROPERTIES
  COMPILE_DEFINITIONS WARPSWEEP_VERSION="${PROJECT_VERSION}")
