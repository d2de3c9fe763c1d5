#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "search/strategy.h"

// How a search spends its budget, and how much goes into a lease.
namespace warpsweep {

// Moments in a search's own time.
struct Timetable {
  explicit Timetable(double budget_seconds) {
    if (budget_seconds == 0) return;
    const double confirming =
        std::clamp(budget_seconds / 8, std::min(6.0, 0.4 * budget_seconds), 60.0);
    screening_ends = budget_seconds - confirming;
    proof_seconds = std::max(1.0, confirming / 4);
  }

  // Notes how long a compiling lease took.
  void Observe(double lease_seconds) {
    typical_lease = std::max(lease_seconds, 0.97 * typical_lease);
  }

  // A lease that starts later would be taken back unfinished, which also costs its compiler's
  // precompiled header just when the finalists need it.
  double compiling_ends() const {
    return std::max(screening_ends - typical_lease, 0.8 * screening_ends);
  }

  double typical_lease = 0;  // Of the slower ones.
  double screening_ends = std::numeric_limits<double>::infinity();
  double proof_seconds = 3;  // GPU time for settling intervals that are still open.
};

// A worker holds more compiling leases than it has compilers, so that none idles while a lease
// waits for the GPU. Its timing leases need no compiler, and keep the GPU busy.
struct Slots {
  explicit Slots(uint32_t compilers)
      : compiling(compilers == 0 ? 1 : compilers + std::max(2U, compilers / 4)),
        timing(compilers == 0 ? 0 : 2) {}

  uint32_t compiling;
  uint32_t timing;
};

inline constexpr Request kTimingRequest{.variants = 16, .new_kernels = 0};

// Kernels compile quicker together, but a search that learns does better with small steps. `total`
// is the number of variants that the search may try, or 0 if they are too many to count.
inline Request CompilingRequest(bool learns, uint32_t compilers, uint64_t tried, uint64_t total) {
  if (compilers == 0) {
    const size_t batch = learns ? std::clamp<size_t>(tried / 100, 1, 256) : 64;
    return {batch, batch};
  }
  // Near the end, leases shrink so that all compilers finish together.
  const uint64_t share = total == 0 ? UINT64_MAX : (total - std::min(total, tried)) / compilers;
  const bool coverable = total != 0 && total <= uint64_t{100} * compilers;
  const size_t kernels = std::clamp<uint64_t>(share, 1, learns && !coverable ? 2 : 4);
  return {std::clamp<uint64_t>(share, kernels, 8 * kernels), kernels};
}

}  // namespace warpsweep
