#pragma once

#include <string>
#include <vector>

#include "cli/arguments.h"

namespace warpsweep {

// The path of warpsweep-worker. Throws if this build has none.
std::string GpuWorkerProgram();

// Checks the options of a worker: those for a replay and those for GPUs do not mix.
// `of_fleet`: the GPUs are a running coordinator's.
void CheckWorkerOptions(const Arguments& arguments, bool of_fleet = false);

// The command that runs a GPU worker for a coordinator.
std::vector<std::string> GpuWorkerCommand(const Arguments& arguments, const std::string& address);

}  // namespace warpsweep
