#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace warpsweep {

// Sizes the batches of a family whose every compile first spends many seconds on CUB's headers.
// Such a search has only a few waves of batches, so each must fit the time that is left.
class Batching {
 public:
  // `together` variants cost as much as the headers. With `rebuilds`, finalists are compiled again.
  Batching(size_t together, bool rebuilds)
      : together_(static_cast<double>(together)), rebuilds_(rebuilds) {}

  void Observe(double compile_seconds, uint64_t kernels) {
    const double seen = compile_seconds / (1 + static_cast<double>(kernels) / together_);
    header_seconds_ = 0.7 * header_seconds_ + 0.3 * seen;
  }

  // Returns what a batch of one variant takes, from its lease to its report.
  double least_seconds() const { return header_seconds_ * (1 + 1 / together_) + kReportSeconds; }
  double finalist_seconds() const { return rebuilds_ ? least_seconds() : 0; }

  // Returns the variants for the batch of this `number`, at least one. `seconds_left` may be
  // infinite. A search that learns gets more waves, of smaller batches.
  size_t Kernels(double seconds_left, bool learns, uint64_t number) const {
    const double longest = (learns ? 3 : 8) * header_seconds_;
    const double left = std::clamp(seconds_left - kReportSeconds, 1.0, 100 * longest);
    // Batches of one size would all wait for the GPU at once, while their compilers idle. Where
    // a kernel has run-time parameters, a batch holds the GPU about twice as long.
    const double stagger = 1 - (rebuilds_ ? 0.35 : 0.2) * static_cast<double>(number % 16) / 15;
    const double seconds = stagger * left / std::ceil(left / longest);
    return static_cast<size_t>(std::max(1.0, (seconds / header_seconds_ - 1) * together_));
  }

 private:
  static constexpr double kReportSeconds = 2;

  double together_;
  bool rebuilds_;
  double header_seconds_ = 12;  // This is a guess until leases have been seen.
};

}  // namespace warpsweep
