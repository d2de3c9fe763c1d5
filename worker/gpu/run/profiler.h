#pragma once

#include <stop_token>
#include <vector>

#include "formats/ncu/ncu.h"
#include "worker/gpu/run/runner_client.h"

namespace warpsweep {

// Returns Nsight Compute's program: $WARPSWEEP_NCU if that is set, or else ncu on PATH, in the
// toolkit or in its usual folders. Returns an empty path if there is none.
std::filesystem::path FindNcu();

// Returns the launches of a request's only step, from a runner that ncu starts. Throws if a launch
// did not run at `pci_bus_id`. Errors say how to get ncu, or the permission that it needs.
std::vector<NcuLaunch> ProfileStep(const RunnerClient::Options& runner,
                                   const link::RunRequest& request, const std::string& pci_bus_id,
                                   bool cold, const std::stop_token& stop);

}  // namespace warpsweep
