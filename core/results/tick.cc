#include "core/results/tick.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace warpsweep {
namespace {

constexpr double kAmpereTick = 1.024e-6;
// From this many ticks on, rounding moves a median by at most 0.1%.
constexpr double kManyTicks = 500;
// An A4000 puts about one sample in seven beside a tick, and a fine timer puts one in 32 on a tick.
constexpr double kLeastShareOnTicks = 2.0 / 3;

// A normal variable lies within this many deviations of its mean with the chance kConfidence.
constexpr double kConfidentDeviations = 3.2905;
constexpr int kHalvings = 44;

constexpr double kResolution = 0.0075;  // Choosing needs a standard error this small, as a share.
constexpr double kMostResolvingSamples = 256;

bool IsOnTick(double seconds, double tick) {
  // Recordings round to a nanosecond, and CUDA reports a float.
  const double whole = std::round(seconds / tick) * tick;
  return whole > 0 && std::abs(seconds - whole) <= 1e-9 + 2e-7 * seconds;
}

// Returns the point between `inside` and `outside` at which `holds` stops being true.
double Boundary(double inside, double outside, const auto& holds) {
  for (int i = 0; i < kHalvings; ++i) {
    const double middle = std::midpoint(inside, outside);
    (holds(middle) ? inside : outside) = middle;
  }
  return inside;
}

// Holds how hard samples pull on a candidate for their clamped mean. A sample's pull is its
// distance in units of the reach, limited to [-1, 1]. The pulls cancel at the clamped mean.
class Pulls {
 public:
  Pulls(Doubles seconds, double reach) : reach_(reach), size_(static_cast<double>(seconds.size())) {
    for (const double time : seconds) ++counts_[time];
  }

  double Least() const { return counts_.begin()->first; }
  double Most() const { return counts_.rbegin()->first; }

  double Balance() const {
    // The pulls cancel over a whole range if half of the samples lie far from the other half.
    return std::midpoint(Boundary(Least(), Most(), [&](double at) { return At(at).mean > 0; }),
                         Boundary(Most(), Least(), [&](double at) { return At(at).mean < 0; }));
  }

  // Returns whether `samples` independent samples could pull this hard on the true value. This is
  // a score test, like Wilson's for a proportion. Its variance includes the unseen samples that
  // would cancel the pull, at the full reach, since a few samples can miss a rare tick altogether.
  bool Allow(double at, double samples, double tick) const {
    const Moments pull = At(at);
    const double unseen = std::abs(pull.mean) / (1 + std::abs(pull.mean));
    const double variance = (1 - unseen) * pull.square + unseen;
    const double lost = LostToRounding(at - std::copysign(reach_, pull.mean), tick);
    return std::abs(pull.mean) - lost <= kConfidentDeviations * std::sqrt(variance / samples);
  }

 private:
  struct Moments {
    double mean = 0;
    double square = 0;
  };

  Moments At(double at) const {
    Moments sum;
    for (const auto& [time, count] : counts_) {
      const double pull = std::clamp((time - at) / reach_, -1.0, 1.0);
      sum.mean += count * pull;
      sum.square += count * pull * pull;
    }
    return {sum.mean / size_, sum.square / size_};
  }

  // Rounding spreads a time near the `edge` of the reach over the ticks on both sides, and only the
  // outer tick is clamped. Returns the most mean pull that can be lost in this way.
  double LostToRounding(double edge, double tick) const {
    double below = 0;
    double above = 0;
    for (const auto& [time, count] : counts_) {
      if (const double distance = std::abs(time - edge); distance < tick)
        (time < edge ? below : above) += count * distance;
    }
    return std::min(below, above) / reach_ / size_;
  }

  double reach_;
  double size_;
  std::map<double, int> counts_;
};

}  // namespace

double CoarseTick(Doubles seconds, Doubles others) {
  const auto on = [&](double tick) {
    const auto is_on = [&](double time) { return IsOnTick(time, tick); };
    return static_cast<double>(std::ranges::count_if(seconds, is_on) +
                               std::ranges::count_if(others, is_on));
  };
  const double whole = on(kAmpereTick);
  if (whole < kLeastShareOnTicks * static_cast<double>(seconds.size() + others.size())) return 0;
  const double shorter = std::min(Median(seconds), Median(others.empty() ? seconds : others));
  if (shorter >= kManyTicks * kAmpereTick) return 0;
  // Too long a tick only widens an interval, so the longer tick is assumed until a sample refutes
  // it.
  return on(2 * kAmpereTick) == whole ? 2 * kAmpereTick : kAmpereTick;
}

bool SpansTicks(Doubles seconds, double tick) {
  const auto is_on = [&](double time) { return IsOnTick(time, tick); };
  const auto* first = std::ranges::find_if(seconds, is_on);
  return std::any_of(first, seconds.end(), [&](double time) {
    return is_on(time) && std::abs(time - *first) > tick / 2;
  });
}

double ClampedMean(Doubles seconds, double reach) { return Pulls(seconds, reach).Balance(); }

Estimate EstimateClampedMean(const Times& times, double tick, double reach) {
  const auto& [seconds, drawn_from] = times;
  const Pulls pulls(seconds, reach);
  const double value = pulls.Balance();
  // The bound stays positive, so that every ratio of bounds is finite.
  const double lowest = std::max(pulls.Least() - reach, pulls.Least() / 16);
  const double highest = pulls.Most() + reach;
  // The error of a recording's own samples adds to the error of drawing from them.
  auto samples = static_cast<double>(seconds.size());
  if (drawn_from > 0) samples = 1 / (1 / samples + 1 / static_cast<double>(drawn_from));
  if (samples <= kConfidentDeviations * kConfidentDeviations) {
    // So few samples rule out nothing. The range misses only if they all fell on one side.
    return {value, lowest, highest, std::clamp(1 - std::exp2(1 - samples), 0.0, kConfidence)};
  }
  const auto allowed = [&](double at) { return pulls.Allow(at, samples, tick); };
  return {value, Boundary(value, lowest, allowed), Boundary(value, highest, allowed), kConfidence};
}

int SamplesToResolve(double tick, double seconds) {
  // Rounding has a standard deviation of at most half a tick.
  const double ratio = tick / 2 / seconds / kResolution;
  return static_cast<int>(std::min(ratio * ratio, kMostResolvingSamples));
}

}  // namespace warpsweep
