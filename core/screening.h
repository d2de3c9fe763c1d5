#pragma once

#include <vector>

#include "core/statistics.h"
#include "warpsweep/v1/worker_service.pb.h"

namespace warpsweep {

// The base on one workload. Its noise stands in for that of variants, which have too few samples.
struct Baseline {
  double seconds = 0;  // The median.
  double noise = 0;    // Like a standard deviation, as a share of the median.
  double worst = 0;    // How far the slowest sample lies above the median, as a share of it.
};

Baseline MakeBaseline(Doubles samples);

// Screening's stopping rule: how many more samples a variant deserves on each workload, given
// those that it has. All zeros mean that it is finished.
//
// Every workload gets one sample. More go only where noise may be hiding that the variant reaches
// the workload's cut-off or the score's, and only until its median is precise.
std::vector<int> SamplesWanted(const v1::Screen& screen, const std::vector<Baseline>& base,
                               const v1::Measurement& measurement);

}  // namespace warpsweep
