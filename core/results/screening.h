#pragma once

#include <vector>

#include "core/results/statistics.h"
#include "warpsweep/v1/worker_service.pb.h"

namespace warpsweep {

// Summarises the base on one workload. Its noise stands in for that of variants, which have too few
// samples.
struct Baseline {
  double seconds = 0;  // This is the typical time.
  double noise = 0;    // This estimates the standard deviation, as a share of `seconds`.
  double worst = 0;    // One sample may be too slow by this share of `seconds`.
  double tick = 0;     // This is the timer's tick if it is coarse for the base, and otherwise 0.
};

Baseline MakeBaseline(Doubles samples);

// Applies screening's stopping rule: returns how many more samples a variant deserves on each
// workload. All zeros mean that the variant is finished.
//
// Every workload gets one sample, or three under a coarse tick. More go only where noise may be
// hiding that the variant reaches the workload's cut-off or the score's, and only until its time is
// precise.
std::vector<int> SamplesWanted(const v1::Screen& screen, const std::vector<Baseline>& base,
                               const v1::Measurement& measurement);

}  // namespace warpsweep
