#pragma once

#include <absl/types/span.h>

#include <cstddef>
#include <vector>

namespace warpsweep {

// Unlike std::span, this also views a Protobuf repeated field.
using Doubles = absl::Span<const double>;

// Every interval with enough samples (11 or more) has this two-sided confidence level.
inline constexpr double kConfidence = 0.999;

struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
  double confidence = 0;
};

// `samples` must not be empty, here and in the estimates below.
double Median(Doubles samples);

// Returns the median with an interval between two order statistics, which assumes nothing about the
// shape of the noise.
Estimate EstimateMedian(Doubles samples);

// Returns the time that stands for the samples of one variant. This is their median, or their
// clamped mean if the timer's tick is coarse for them (see core/results/tick.h).
double TypicalTime(Doubles seconds);

// Views the samples of one variant on one workload.
struct Times {
  Doubles seconds;
  // A replay draws its samples from this many recorded times, and more draws cannot undo the
  // rounding of those. This is 0 for samples that were measured.
  size_t drawn_from = 0;
};

// Holds the typical times of two variants, which are estimated alike.
struct Comparison {
  Estimate base;
  Estimate variant;
};

// Both lists must come from one timer.
Comparison CompareTimes(const Times& base, const Times& variant);

// Estimates the base's typical time divided by the variant's.
Estimate EstimateSpeedup(const Comparison& times);
Estimate EstimateSpeedup(Doubles base, Doubles variant);

// Returns the weighted mean of independent estimates. The weights need not sum to 1.
Estimate WeightedMean(const std::vector<Estimate>& estimates, Doubles weights);
double WeightedMean(Doubles values, Doubles weights);

// Returns whether `seconds` is not empty, and no time in it is zero, negative, NaN or infinite.
bool AreValidTimes(Doubles seconds);

}  // namespace warpsweep
