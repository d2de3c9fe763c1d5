warpsweep_library(warpsweep_session SOURCES client/series.cc client/session.cc USES warpsweep_server)

warpsweep_program(warpsweep
  SOURCES main.cc
          client/follow.cc client/job_run.cc client/local_bench.cc client/local_worker.cc
          commands/admin.cc commands/best.cc commands/capture.cc commands/catalogue.cc commands/check.cc
          commands/compile.cc commands/completion.cc commands/doctor.cc commands/export.cc commands/import.cc
          commands/jobs.cc commands/pins.cc commands/serve.cc commands/sweep.cc commands/tune.cc
          commands/tune_many.cc commands/winner_choice.cc
          flags/command.cc flags/job_spec.cc flags/kernel_file.cc flags/shared_flags.cc
          flags/sweep_file.cc
          print/capture_report.cc print/gains.cc print/output.cc print/profile.cc print/render.cc
          print/sweep_report.cc print/table.cc
  USES warpsweep_capture warpsweep_winner_formats warpsweep_replay warpsweep_session CLI11::CLI11)
# These targets mostly read flags, write text or wait for other libraries, so optimising them further
# would only slow the build.
foreach(target IN ITEMS warpsweep warpsweep_capture warpsweep_services warpsweep_spec_formats
                        warpsweep_winner_formats)
  target_compile_options(${target} PRIVATE $<$<NOT:$<BOOL:${WARPSWEEP_SANITIZE}>>:-O1>)
endforeach()
target_compile_options(warpsweep_session PRIVATE -O0)
set_source_files_properties(flags/command.cc PROPERTIES
  COMPILE_DEFINITIONS WARPSWEEP_VERSION="${PROJECT_VERSION}")
