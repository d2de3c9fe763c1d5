warpsweep_library(warpsweep_server
  SOURCES coordinator.cc
          compiles/exchange.cc compiles/unit_store.cc
          fleet/fleet_health.cc fleet/metrics.cc
          planning/bandwidth.cc planning/load_tunable.cc
          results/data_remover.cc results/housekeeper.cc
          results/job_details.cc results/record.cc results/recording_export.cc
          results/recorded_winners.cc results/recording_import.cc results/results.cc results/row_spool.cc
          store/ownership.cc store/readers.cc store/store.cc
          winners/answers.cc winners/best.cc winners/early_winners.cc winners/import_winners.cc
          winners/pins.cc winners/shape_choice.cc
          searches/active_search.cc searches/active_search_offers.cc
          searches/active_search_reports.cc searches/backlog.cc searches/drafting.cc
          searches/priors.cc searches/profiler.cc searches/proof.cc searches/proposer.cc
          searches/screening.cc searches/verifier.cc
          scheduling/active_job.cc scheduling/fair_share.cc scheduling/job_table.cc
          scheduling/report_check.cc scheduling/scheduler.cc scheduling/scheduler_workers.cc
          scheduling/submit.cc
          sweeps/active_sweep_run.cc sweeps/cron.cc sweeps/sweep_findings.cc sweeps/sweeper.cc
          rpc/access.cc rpc/admin_service.cc rpc/blobs.cc rpc/client_service.cc rpc/compile_service.cc rpc/endpoint.cc
          rpc/guard.cc rpc/listener.cc rpc/rpc_service.cc rpc/sweep_service.cc rpc/watches.cc rpc/worker_service.cc
          http/connections.cc http/dashboard.cc http/host_check.cc http/http_server.cc http/page_queue.cc
  USES warpsweep_db warpsweep_os warpsweep_search warpsweep_stubs warpsweep_tunable warpsweep_web
       absl::time PkgConfig::LIBEVENT PkgConfig::PROMETHEUS OpenSSL::SSL ${GRPC_REFLECTION})
