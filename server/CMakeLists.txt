warpsweep_library(warpsweep_server
  SOURCES active_job.cc answers.cc best.cc blobs.cc campaign.cc client_service.cc coordinator.cc
          describe.cc history.cc import_winners.cc own_kernels.cc ownership.cc plan.cc record.cc
          recordings.cc report_check.cc results.cc scheduler.cc submit.cc worker_service.cc workloads.cc
  USES warpsweep_db warpsweep_kernels warpsweep_os warpsweep_proof warpsweep_search warpsweep_spec
       warpsweep_stubs)
