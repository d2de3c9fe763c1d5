#pragma once

#include <vector>

#include "warpsweep/v1/capture.pb.h"

// Shares out the time for tuning a capture, and predicts what its winners gain.
namespace warpsweep::capture {

// Gives each kernel a least time, and the rest by its share. A `budget` of 0 takes the default.
std::vector<double> SplitBudget(double budget, const std::vector<double>& shares);

// Returns the speedup of a result's workloads together, if each takes its weight of the base's
// time.
double SpeedupOf(const v1::Result& winner);

// The kernels that were not tuned keep their time.
double ExpectedSpeedup(const v1::TunedCapture& tuned);

}  // namespace warpsweep::capture
