#pragma once

#include <absl/types/span.h>

#include <vector>

namespace warpsweep {

// Unlike std::span, this also views a Protobuf repeated field.
using Doubles = absl::Span<const double>;

// The two-sided level of every interval that has enough samples for it (11 or more).
inline constexpr double kConfidence = 0.999;

struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
  double confidence = 0;
};

// `samples` must not be empty, here and below.
double Median(Doubles samples);

// The median, between two order statistics. That assumes nothing of the noise's shape.
Estimate EstimateMedian(Doubles samples);

// Base median / variant median.
Estimate EstimateSpeedup(Doubles base, Doubles variant);

// The weighted mean of independent estimates. The weights need not sum to 1.
Estimate WeightedMean(const std::vector<Estimate>& estimates, Doubles weights);
double WeightedMean(Doubles values, Doubles weights);

// Whether there is a time, and none is zero, negative, NaN or infinite.
bool AreValidTimes(Doubles seconds);

}  // namespace warpsweep
