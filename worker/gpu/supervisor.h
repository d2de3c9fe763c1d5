#pragma once

#include <string>
#include <vector>

#include "proto/credentials.h"
#include "worker/gpu/compile_pool.h"

namespace warpsweep {

// Serves a coordinator with these GPUs, or with all if none is named, until SIGINT or SIGTERM.
void Supervise(const std::string& server, const Credentials& credentials, std::vector<int> devices,
               CompilePool::Options pool);

}  // namespace warpsweep
