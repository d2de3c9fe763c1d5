#pragma once

#include "worker/gpu/compile/compile_pool.h"

namespace warpsweep {

// Answers the parent's ReplayRequests until one has no problem. The specs must be in the pool's
// folder of blobs.
void ServeReplays(const CompilePool::Options& options);

}  // namespace warpsweep
