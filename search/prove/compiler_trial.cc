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

}  // namespace

void CompilerTrial::Add(const v1::Measurement& measurement) {
  const bool asked = awaited_.erase(measurement.variant().name()) > 0;
  if (!compiler_.empty() || measurement.has_failure() || !measurement.same_as().empty()) return;
  if (!(measurement.nvrtc_ratio() > 0 && std::isfinite(measurement.nvrtc_ratio()))) {
    if (asked) compiler_ = measurement.compiler();  // Only this compiler's build works.
    return;
  }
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
  if (awaited_.size() + ratios_.size() >= kTrialVariants + kSpareVariants) return v1::BUILDER_NVCC;
  for (const v1::Variant& variant : screen.variants()) awaited_.insert(variant.name());
  return v1::BUILDER_BOTH;
}

}  // namespace warpsweep
