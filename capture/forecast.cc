#include "capture/forecast.h"

#include <algorithm>
#include <numeric>

namespace warpsweep::capture {

std::vector<double> SplitBudget(double budget, const std::vector<double>& shares) {
  constexpr double kUsualSecondsEach = 30;
  constexpr double kLeastSecondsEach = 15;  // About half of this goes to the proof.
  const auto count = static_cast<double>(shares.size());
  if (budget == 0) budget = std::max(2.0, count) * kUsualSecondsEach;
  const double least = std::min(kLeastSecondsEach, budget / count);
  const double total = std::reduce(shares.begin(), shares.end());
  std::vector<double> seconds;
  for (const double share : shares)
    seconds.push_back(least + (budget - least * count) * (total > 0 ? share / total : 1 / count));
  return seconds;
}

double SpeedupOf(const v1::Result& winner) {
  double before = 0;
  double after = 0;
  for (const v1::Speedup& each : winner.speedups()) {
    before += each.weight();
    after += each.weight() / each.speedup();
  }
  return after > 0 ? before / after : 1;
}

double ExpectedSpeedup(const v1::TunedCapture& tuned) {
  double time = 1;
  for (const v1::TunedCapture::Kernel& kernel : tuned.kernels())
    time -= kernel.share() * (1 - 1 / kernel.speedup());
  return 1 / time;
}

}  // namespace warpsweep::capture
