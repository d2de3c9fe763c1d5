#include "core/screening.h"

#include <algorithm>
#include <array>

#include "core/result.h"
#include "core/statistics.h"

namespace warpsweep {
namespace {

struct Step {
  int samples;    // Go on to this many samples,
  double margin;  // unless the variant is this far below the cut-off.
};

// Short kernels are noisier and cheaper to sample, so they get more samples and more doubt.
constexpr double kShortSeconds = 200e-6;
constexpr std::array<Step, 2> kShortSteps{{{3, 0.10}, {9, 0.03}}};
constexpr std::array<Step, 2> kLongSteps{{{3, 0.03}, {5, 0.01}}};

}  // namespace

std::vector<int> SamplesWanted(const v1::Screen& screen, const v1::Measurement& measurement) {
  const int least = std::max(1, static_cast<int>(screen.min_samples()));
  std::vector<int> wanted;
  for (const v1::Samples& samples : measurement.samples()) {
    wanted.push_back(std::max(0, least - samples.gpu_seconds_size()));
  }
  if (std::ranges::max(wanted) > 0) return wanted;

  const std::vector<double> speedups = Speedups(measurement);
  const double score = WeightedMean(speedups, screen.weights());
  for (int w = 0; w < measurement.samples_size(); ++w) {
    const int have = measurement.samples(w).gpu_seconds_size();
    const auto& steps = measurement.base_seconds(w) < kShortSeconds ? kShortSteps : kLongSteps;
    const auto step = std::ranges::upper_bound(steps, have, {}, &Step::samples);
    if (step == steps.end()) continue;
    const double share = 1 - step->margin;
    if (speedups[w] >= share * screen.speedup_cutoffs(w) ||
        score >= share * screen.score_cutoff()) {
      wanted[w] = step->samples - have;
    }
  }
  return wanted;
}

}  // namespace warpsweep
