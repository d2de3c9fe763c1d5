warpsweep_library(warpsweep_server
  SOURCES access.cc active_job.cc admin_service.cc answers.cc backlog.cc best.cc blobs.cc campaign.cc
          campaign_confirming.cc client_service.cc coordinator.cc describe.cc fair_share.cc history.cc
          http.cc import_winners.cc metrics.cc own_kernels.cc ownership.cc plan.cc record.cc
          recordings.cc report_check.cc results.cc rpc.cc scheduler.cc submit.cc worker_service.cc
          workloads.cc
  USES warpsweep_db warpsweep_kernels warpsweep_os warpsweep_proof warpsweep_search warpsweep_spec
       warpsweep_stubs PkgConfig::HTTPLIB PkgConfig::PROMETHEUS ${GRPC_REFLECTION})
