#pragma once

#include <string>
#include <vector>

#include "proto/credentials.h"
#include "worker/gpu/compile/compile_pool.h"
#include "worker/gpu/run/runner_client.h"

namespace warpsweep {

// Says which GPUs a supervisor serves, and on what terms.
struct GpuTerms {
  std::vector<int> devices;  // If this is empty, all GPUs are served.
  bool one_model = false;    // Serve only the model of the first usable GPU.
  bool allow_shared = false;
  bool in_fleet = false;  // Share compiled code, and the work of compiling, with other workers.
};

// Serves a coordinator until SIGINT or SIGTERM.
void Supervise(const std::string& server, const Credentials& credentials, const GpuTerms& terms,
               CompilePool::Options pool, HostCode host_code);

}  // namespace warpsweep
