#include "search/prove/compiler_trial.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/results/result.h"
#include "core/results/statistics.h"

namespace warpsweep {
namespace {

constexpr size_t kTrialVariants = 8;
constexpr size_t kSpareVariants = 2;  // With these, the verdict need not wait for the slowest.
constexpr double kAgreement = 0.03;

// A budget of so many builds, one after another, is long enough for any trial. Until a build has
// ended, one is taken to last as long as the guess.
constexpr double kAmpleBuilds = 30;
constexpr double kGuessedSeconds = 1.5;

// NVRTC saves only what every build has in common: nvcc's start and the headers. That is little if
// the slowest of the first builds takes this long, and so many times as long as the quickest.
constexpr size_t kWatchedBuilds = 12;
constexpr double kSlowSeconds = 2;
constexpr double kWideSpread = 2.5;

}  // namespace

bool CompilerTrial::Pays() const {
  if (budget_ == 0 || budget_ >= kAmpleBuilds * kGuessedSeconds) return true;
  if (first_seconds_.empty()) return false;
  const auto [quickest, slowest] = std::ranges::minmax(first_seconds_);
  if (first_seconds_.size() < kWatchedBuilds) return budget_ >= kAmpleBuilds * slowest;
  return slowest < std::max(kSlowSeconds, kWideSpread * quickest);
}

void CompilerTrial::TakeCost(double seconds) {
  if (!(seconds > 0) || begun_ || first_seconds_.size() == kWatchedBuilds) return;
  first_seconds_.push_back(seconds);
  if (first_seconds_.size() == kWatchedBuilds && !Pays()) compiler_ = kNvcc;
}

void CompilerTrial::Add(const v1::Measurement& measurement) {
  const bool asked = awaited_.erase(measurement.variant().name()) > 0;
  if (!compiler_.empty() || measurement.has_failure() || !measurement.same_as().empty()) return;
  if (!(measurement.nvrtc_ratio() > 0 && std::isfinite(measurement.nvrtc_ratio()))) {
    if (!asked && measurement.compiler() != kNvrtc) return TakeCost(measurement.compile_seconds());
    compiler_ = measurement.compiler();  // Only this compiler's build works.
    needs_nvcc_ = compiler_ == kNvcc;
    return;
  }
  begun_ = true;
  ratios_.push_back(measurement.nvrtc_ratio());
  if (ratios_.size() < kTrialVariants) return;
  const double usual = Median(ratios_);
  const auto gap = [&](double ratio) { return std::max(ratio / usual, usual / ratio) - 1; };
  // One stray variant may be noise. The base's ratio is 1, and every speedup depends on the base.
  const auto strays = std::ranges::count_if(ratios_, [&](double r) { return gap(r) > kAgreement; });
  if (strays < 2 && gap(1) <= kAgreement) {
    compiler_ = kNvrtc;
    return;
  }
  compiler_ = kNvcc;
  note_ = fmt::format(
      "nvcc builds every variant, since NVRTC's code ranks them otherwise: its speedups are {:.2f} "
      "to {:.2f} times nvcc's",
      std::ranges::min(ratios_), std::ranges::max(ratios_));
}

v1::Builder CompilerTrial::BuilderFor(const v1::Screen& screen) {
  if (!compiler_.empty()) return compiler_ == kNvcc ? v1::BUILDER_NVCC : v1::BUILDER_UNSPECIFIED;
  // A lease that was taken back comes again.
  for (const v1::Variant& variant : screen.variants()) awaited_.erase(variant.name());
  begun_ = begun_ || Pays();
  if (!begun_ || awaited_.size() + ratios_.size() >= kTrialVariants + kSpareVariants)
    return v1::BUILDER_NVCC;
  for (const v1::Variant& variant : screen.variants()) awaited_.insert(variant.name());
  return v1::BUILDER_BOTH;
}

}  // namespace warpsweep
