#include "core/results/screening.h"

#include <algorithm>
#include <cmath>

#include "core/results/result.h"
#include "core/results/tick.h"

namespace warpsweep {
namespace {

// Samples grow in steps to 1, 3, 7 and 15. A lone workload has no others to average its noise, and
// gets one more step.
constexpr int kUsualSamples = 15;
constexpr int kLoneSamples = 31;
constexpr double kDeviations = 3;      // A variant gets the benefit of this many standard errors.
constexpr double kLastDeviations = 1;  // This applies before the extra step, which costs the most.
constexpr double kPrecise = 0.003;     // A standard error this small needs no more samples.
constexpr double kLeastNoise = 0.004;  // A variant may be noisier than a very quiet base.
constexpr double kMostDoubt = 0.25;
constexpr double kFarDearer = 8;

double StandardError(const Baseline& base, int samples) {
  return (samples == 1 ? 1 : 1.25) * base.noise / std::sqrt(samples);  // 1.25 is for a median.
}

// Returns `samples`, or the step after it if the timer's rounding needs more samples than that.
int AllowForTick(const Baseline& base, int samples) {
  return SamplesToResolve(base.tick, base.seconds) > samples ? 2 * samples + 1 : samples;
}

// Returns false while a far cheaper workload adds more error to the score, since costly samples of
// this workload cannot reduce that error.
bool SharpensScore(const v1::Screen& screen, const std::vector<Baseline>& base,
                   const v1::Measurement& measurement, int workload) {
  const auto blur = [&](int w) {
    return screen.weights(w) * StandardError(base[w], measurement.samples(w).gpu_seconds_size());
  };
  for (int w = 0; w < measurement.samples_size(); ++w) {
    if (base[w].seconds * kFarDearer < base[workload].seconds && blur(w) > blur(workload)) {
      return false;
    }
  }
  return true;
}

}  // namespace

Baseline MakeBaseline(Doubles samples) {
  std::vector<double> sorted(samples.begin(), samples.end());
  std::ranges::sort(sorted);
  const double time = TypicalTime(sorted);
  // The wider side decides, since noise is skewed. A normal's deciles are 1.28 deviations out.
  const size_t tenth = sorted.size() / 10;
  const double spread = std::max(time - sorted[tenth], sorted[sorted.size() - 1 - tenth] - time);
  // A base that lasts a whole number of ticks shows none of the rounding that variants suffer.
  const double tick = CoarseTick(sorted);
  return {time, std::max({kLeastNoise, spread / 1.28 / time, tick / 2 / time}),
          std::max(sorted.back() / time - 1, tick / time), tick};
}

std::vector<int> SamplesWanted(const v1::Screen& screen, const std::vector<Baseline>& base,
                               const v1::Measurement& measurement) {
  std::vector<int> wanted;
  for (int w = 0; w < measurement.samples_size(); ++w) {
    const int least = std::max(AllowForTick(base[w], 1), static_cast<int>(screen.min_samples()));
    wanted.push_back(std::max(0, least - measurement.samples(w).gpu_seconds_size()));
  }
  if (std::ranges::max(wanted) > 0) return wanted;

  const std::vector<double> speedups = Speedups(measurement);
  std::vector<Estimate> hopes;
  for (int w = 0; w < measurement.samples_size(); ++w) {
    const int have = measurement.samples(w).gpu_seconds_size();
    // A lone sample may be an outlier, which no median has filtered.
    const double deviations =
        have < AllowForTick(base[w], kUsualSamples) ? kDeviations : kLastDeviations;
    const double doubt =
        std::max(deviations * StandardError(base[w], have), have == 1 ? base[w].worst : 0);
    hopes.push_back({speedups[w], speedups[w], speedups[w] * (1 + std::min(doubt, kMostDoubt))});
  }
  const int usual = measurement.samples_size() == 1 ? kLoneSamples : kUsualSamples;
  const bool may_score = WeightedMean(hopes, screen.weights()).high >= screen.score_cutoff();
  for (int w = 0; w < measurement.samples_size(); ++w) {
    const int have = measurement.samples(w).gpu_seconds_size();
    const int most = AllowForTick(base[w], usual);
    if (have >= most || StandardError(base[w], have) <= kPrecise) continue;
    if (hopes[w].high >= screen.speedup_cutoffs(w) ||
        (may_score && SharpensScore(screen, base, measurement, w))) {
      wanted[w] = std::min(have + 1, most - have);
    }
  }
  return wanted;
}

}  // namespace warpsweep
