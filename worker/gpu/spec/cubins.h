#pragma once

#include "warpsweep/v1/compiled.pb.h"
#include "worker/gpu/compile/compile_pool.h"

namespace warpsweep {

// Builds the code of the request's launches as a proof would, and writes it to the output folder.
// The arguments are not compared with the signature, so a caller can learn the signature this way.
// Needs no GPU. A fault of the spec is returned in the answer, and any other failure is thrown.
v1::CompiledSpec WriteCubins(CompilePool& pool, const v1::CompileSpecRequest& request);

}  // namespace warpsweep
