#include "core/results/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/results/tick.h"

namespace warpsweep {
namespace {

std::vector<double> Sorted(Doubles samples) {
  std::vector<double> sorted(samples.begin(), samples.end());
  std::ranges::sort(sorted);
  return sorted;
}

double Middle(const std::vector<double>& sorted) {
  return std::midpoint(sorted[(sorted.size() - 1) / 2], sorted[sorted.size() / 2]);
}

}  // namespace

double Median(Doubles samples) { return Middle(Sorted(samples)); }

Estimate EstimateMedian(Doubles samples) {
  const std::vector<double> sorted = Sorted(samples);
  const size_t n = sorted.size();
  // The number of samples below the true median is Binomial(n, 1/2). Trim from each end for as
  // long as the chance of having trimmed past it stays within the level.
  double log_term = -static_cast<double>(n) * std::numbers::ln2;
  double tail = std::exp(log_term);
  size_t trimmed = 0;
  while (true) {
    log_term += std::log(static_cast<double>(n - trimmed) / static_cast<double>(trimmed + 1));
    if (2 * (tail + std::exp(log_term)) > 1 - kConfidence) break;
    tail += std::exp(log_term);
    ++trimmed;
  }
  return {Middle(sorted), sorted[trimmed], sorted[n - 1 - trimmed],
          std::min(kConfidence, 1 - 2 * tail)};
}

double TypicalTime(Doubles seconds) {
  // A fine timer's few samples can share one whole tick by chance, and must keep their median.
  const double tick = CoarseTick(seconds);
  return tick > 0 && SpansTicks(seconds, tick) ? ClampedMean(seconds, tick) : Median(seconds);
}

Comparison CompareTimes(const Times& base, const Times& variant) {
  const double tick = CoarseTick(base.seconds, variant.seconds);
  if (tick == 0) return {EstimateMedian(base.seconds), EstimateMedian(variant.seconds)};
  // The reach is the same share of both times. Outliers and skew then move both estimates by the
  // same share, which leaves their ratio alone.
  const double ratio = ClampedMean(base.seconds, tick) / ClampedMean(variant.seconds, tick);
  return {EstimateClampedMean(base, tick, tick * std::max(1.0, ratio)),
          EstimateClampedMean(variant, tick, tick / std::min(1.0, ratio))};
}

// Margins add in quadrature, each side apart (Zou and Donner's MOVER), here on a log scale.
Estimate EstimateSpeedup(const Comparison& times) {
  const auto& [b, v] = times;
  const double speedup = b.value / v.value;
  const double below = std::hypot(std::log(b.value / b.low), std::log(v.high / v.value));
  const double above = std::hypot(std::log(b.high / b.value), std::log(v.value / v.low));
  return {speedup, speedup * std::exp(-below), speedup * std::exp(above),
          std::min(b.confidence, v.confidence)};
}

Estimate EstimateSpeedup(Doubles base, Doubles variant) {
  return EstimateSpeedup(CompareTimes({base}, {variant}));
}

Estimate WeightedMean(const std::vector<Estimate>& estimates, Doubles weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  double sum = 0;
  double below = 0;
  double above = 0;
  double confidence = 1;
  for (size_t i = 0; i < estimates.size(); ++i) {
    const Estimate& estimate = estimates[i];
    sum += weights[i] * estimate.value;
    below = std::hypot(below, weights[i] * (estimate.value - estimate.low));
    above = std::hypot(above, weights[i] * (estimate.high - estimate.value));
    confidence = std::min(confidence, estimate.confidence);
  }
  return {sum / total, (sum - below) / total, (sum + above) / total, confidence};
}

double WeightedMean(Doubles values, Doubles weights) {
  return std::inner_product(values.begin(), values.end(), weights.begin(), 0.0) /
         std::accumulate(weights.begin(), weights.end(), 0.0);
}

bool AreValidTimes(Doubles seconds) {
  // The bounds are far from any real time, and keep every ratio of two times finite.
  return !seconds.empty() &&
         std::ranges::all_of(seconds, [](double time) { return time > 1e-15 && time < 1e15; });
}

}  // namespace warpsweep
