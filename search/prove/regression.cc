#include "search/prove/regression.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/results/result.h"
#include "core/units.h"

namespace warpsweep {
namespace {

// The same machine code differs by nearly this from one process to the next.
constexpr double kLeastSeconds = 1e-6;

// Returns how far the true speedup may lie from the measured speedup, as a share.
double Margin(const v1::Speedup& speedup) {
  return (speedup.interval().high() - speedup.interval().low()) / 2 / speedup.speedup();
}

}  // namespace

std::string Regression(const v1::Verified& verified, double threshold, bool same_card) {
  if (verified.has_failure()) {
    return fmt::format("it fails ({}): {}", Word(verified.failure().status()),
                       verified.failure().reason());
  }
  double worst = 0;
  std::string words;
  const auto& published = verified.published().speedups();
  for (const v1::Speedup& now : verified.result().speedups()) {
    const std::string name = WorkloadName(now.workload());
    const auto then = std::ranges::find(published, name, [](const v1::Speedup& speedup) {
      return WorkloadName(speedup.workload());
    });
    if (then == published.end()) continue;
    const auto consider = [&](double loss, const std::string& how) {
      if (loss <=
          std::max({worst, threshold, Margin(*then) + Margin(now), kLeastSeconds / now.seconds()}))
        return;
      worst = loss;
      words = fmt::format("{:.1f}% worse at {}: {}", 100 * loss, name, how);
    };
    consider(1 - now.speedup() / then->speedup(),
             fmt::format("its speedup fell from {:.3f} to {:.3f}", then->speedup(), now.speedup()));
    if (!same_card) continue;
    consider(1 - then->seconds() / now.seconds(),
             fmt::format("its time rose from {} to {}", FormatDuration(then->seconds()),
                         FormatDuration(now.seconds())));
  }
  return words;
}

}  // namespace warpsweep
