#pragma once

#include <string>

#include "proto/credentials.h"
#include "worker/gpu/compile/compile_pool.h"

namespace warpsweep {

// Compiles for a coordinator's GPU workers until SIGINT or SIGTERM, and outlasts its restarts.
// Throws if the compilers do not work, or if the coordinator refuses the first call.
void CompileForFleet(const std::string& address, const Credentials& credentials,
                     const CompilePool::Options& options);

}  // namespace warpsweep
