#pragma once

#include <stop_token>
#include <vector>

#include "spec/spec.h"
#include "worker/device.h"
#include "worker/gpu/compile_pool.h"

// Compiles a user's own kernel. It needs no GPU.
namespace warpsweep {

// Variants that behave alike on all of `workloads` get the same Program::behaviour.
std::vector<Program> BuildOwnPrograms(CompilePool& pool, const Spec& spec, int arch,
                                      const std::vector<v1::Variant>& variants,
                                      const std::vector<Workload>& workloads,
                                      const std::stop_token& stop = {});

// What gives the expected outputs. Throws if it does not compile.
link::Kernel BuildReference(CompilePool& pool, const Spec& spec, int arch,
                            const std::stop_token& stop = {});

}  // namespace warpsweep
