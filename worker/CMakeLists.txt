warpsweep_library(warpsweep_worker
  SOURCES base_run.cc blob_fetcher.cc checked_device.cc compile_client.cc confirmer.cc executor.cc
          lease_loop.cc screener.cc
  USES warpsweep_os warpsweep_stubs spdlog::spdlog)

warpsweep_library(warpsweep_replay
  SOURCES replay/replay_device.cc
  USES warpsweep_worker)

if(WARPSWEEP_CUDA)
  warpsweep_protoc(link_messages ROOT ${PROJECT_SOURCE_DIR} FILES worker/gpu/link.proto)
  warpsweep_library(warpsweep_gpu_worker
    SOURCES gpu/card_choice.cc gpu/diagnosis.cc gpu/family_build.cc gpu/gpu_device.cc
            gpu/gpu_users.cc gpu/problem_builder.cc gpu/sharing_watch.cc gpu/supervisor.cc
            gpu/compile/compile_cache.cc gpu/compile/compile_pool.cc gpu/compile/compiler.cc
            gpu/compile/compiler_count.cc gpu/compile/header_tree.cc gpu/compile/nvcc.cc
            gpu/compile/nvrtc.cc gpu/compile/probes.cc gpu/compile/toolkit.cc
            gpu/farm/compile_worker.cc gpu/farm/farm.cc gpu/farm/portable.cc gpu/run/host_code.cc
            gpu/run/launcher_cell.cc gpu/run/profiler.cc gpu/run/runner.cc gpu/run/runner_client.cc
            gpu/run/sandbox.cc gpu/spec/build.cc gpu/spec/check.cc gpu/spec/cubins.cc
            gpu/spec/data.cc gpu/spec/files.cc gpu/spec/harness.cc gpu/spec/parameters.cc
            gpu/spec/pipeline.cc gpu/spec/replays.cc gpu/spec/requests.cc gpu/spec/shaped_build.cc
            gpu/spec/signatures.cc gpu/spec/user_code.cc ${link_messages}
    USES warpsweep_worker warpsweep_formats warpsweep_harnesses warpsweep_spec)
  set_source_files_properties(gpu/compile/toolkit.cc PROPERTIES
    COMPILE_DEFINITIONS
    "WARPSWEEP_CUDA_ROOT=\"${WARPSWEEP_CUDA_ROOT}\";WARPSWEEP_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")
  warpsweep_embed(warpsweep_gpu_worker ProbeSources
    FILES gpu/compile/launcher_glue.cuh gpu/compile/signature_probe.cuh)
  warpsweep_program(warpsweep-worker SOURCES gpu/main.cc USES warpsweep_gpu_worker CLI11::CLI11)
endif()
