#pragma once

// Invented landscapes, for the tests and the benchmark of the search.

#include <cstdint>
#include <memory>
#include <vector>

#include "core/space/domain.h"
#include "search/choose/strategy.h"

namespace warpsweep {

inline Parameter Range(const char* name, const char* range, bool runtime = false) {
  return {name, ParseRange(name, range), runtime};
}

// A kernel with two algorithms and four workloads, shaped like CUB's scan. "lookback" has run-time
// delays and gains up to 8%. "lookahead" is slow to compile, half illegal and poor overall, but
// gains 30% on the last workload in a narrow region. The seed places the optima.
class ScanLandscape {
 public:
  static constexpr uint32_t kLookback = 0;
  static constexpr uint32_t kLookahead = 1;
  static constexpr double kBestLookback = 1.08;
  static constexpr double kBestLookahead = 1.30;

  // Identifying a point burns `identify_rounds` rounds of hashing, to stand in for real rules.
  explicit ScanLandscape(uint64_t seed, int identify_rounds = 0);

  const Domain& domain() const { return domain_; }

  // Free of noise. Without speedups if the point fails.
  Observation Truth(const Point& point) const;

 private:
  // In [0, 1), and fixed by the seed.
  double Draw(uint64_t what) const;
  std::vector<double> Lookback(const Indexes& indexes) const;
  std::vector<double> Lookahead(const Indexes& indexes) const;

  uint64_t seed_;
  Domain domain_;
};

struct FleetOutcome {
  // The true values of the points that looked best.
  double score = 0;
  double last_speedup = 0;
  size_t observations = 0;
  std::vector<size_t> kernels;  // Compiled, for each algorithm.
  size_t broken_promises = 0;   // Proposals that break the contract of Strategy or of a Request.
};

// Drives a strategy as a GPU with 16 compilers would, in simulated time, with 1% noise.
FleetOutcome RunFleet(const ScanLandscape& landscape, Strategy& strategy, double seconds);

// A rugged space of 18,432 points or fewer, with interactions, cliffs and failures. Seeds give
// unrelated landscapes; `gpu` gives related ones.
class RuggedLandscape {
 public:
  explicit RuggedLandscape(uint64_t seed, uint64_t gpu = 0);

  const Domain& domain() const { return domain_; }
  Observation Truth(const Point& point) const;
  double optimum() const { return optimum_; }

 private:
  // In [-1, 1): mostly fixed by the seed, and partly by the GPU.
  double Draw(uint64_t what) const;

  uint64_t seed_;
  uint64_t gpu_;
  Domain domain_;
  double optimum_ = 0;
};

}  // namespace warpsweep
