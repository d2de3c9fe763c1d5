#pragma once

#include "worker/device.h"
#include "worker/gpu/compile/compile_pool.h"

namespace warpsweep {

// Compiles a family's variants for an architecture. `exact` ones are built by nvcc,
// with no run-time parameter. The base, which must then come last, is never one of the `drafts`. It
// needs no GPU.
std::vector<Program> BuildPrograms(CompilePool& pool, const v1::Problem& problem, int arch,
                                   const std::vector<v1::Variant>& variants, bool exact,
                                   const std::stop_token& stop = {}, bool drafts = false);

// Compiles what a problem's harness needs once. Throws if that fails.
link::Kernel BuildSupport(CompilePool& pool, const v1::Problem& problem, int arch,
                          const std::stop_token& stop = {});

// Returns the parameters' values in CUB's default for an architecture, as far as the family can
// tell. It needs no GPU. Throws if the family's survey does not compile.
google::protobuf::Struct DefaultValues(CompilePool& pool, const v1::Problem& problem, int arch,
                                       const std::stop_token& stop = {});

}  // namespace warpsweep
