#pragma once

#include "warpsweep/v1/capture.pb.h"
#include "worker/device.h"

namespace warpsweep {

// Builds a spec's base as a user would get it, and checks it `runs` times on each workload. It
// never throws: what goes wrong is the response's failure.
v1::ReplayResponse RunBase(Device& device, const v1::Problem& problem,
                           const std::vector<Workload>& workloads, uint32_t runs);

}  // namespace warpsweep
