#pragma once

#include <vector>

#include "warpsweep/v1/worker_service.pb.h"

namespace warpsweep {

// Screening's stopping rule: how many more samples a variant deserves on each workload, given
// those that it has. All zeros mean that it is finished.
//
// Every workload gets one sample. More go only to workloads on which the variant may be among the
// best, or to all of them if its score may be.
std::vector<int> SamplesWanted(const v1::Screen& screen, const v1::Measurement& measurement);

}  // namespace warpsweep
