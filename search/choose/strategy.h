#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/space/domain.h"
#include "warpsweep/v1/job.pb.h"

namespace warpsweep {

// Holds what screening found at one point.
struct Observation {
  Point point;
  // Holds one speedup for each workload. Empty if the variant failed.
  std::vector<double> speedups;
  double score = 0;
  // This is 0 if the kernel was already compiled, or the time is unknown.
  double compile_seconds = 0;
  // The variant has failed, but the same kernel may work with other run-time values.
  bool kernel_is_sound = false;

  bool KernelMayWork() const { return kernel_is_sound || !speedups.empty(); }
};

// Holds an earlier search's observations of the variants that lie in this search's space. That
// search may have had other workloads, so only `score` and whether `speedups` is empty carry over.
using Prior = std::vector<Observation>;

// Says how much one lease can take.
struct Request {
  size_t variants = 1;
  size_t new_kernels = 1;  // 0 asks for work that keeps the GPU busy while the compilers are full.
  bool together = false;   // Set if a compile costs much the same for one kernel as for all.
  double seconds = HUGE_VAL;  // A kernel that takes longer than this to compile is of no use.
};

// Says where a search of one of CUB's families should begin.
struct Start {
  Point usual;                 // This point is nearest to CUB's default.
  std::vector<Point> hunches;  // These are tried before its neighbours.
};

// Decides what to screen next. It does no I/O, is not thread-safe, and gives the same answers to
// the same calls with the same seed.
class Strategy {
 public:
  virtual ~Strategy() = default;

  // Returns legal points, none equal in policy to a point proposed or observed before. Any number
  // of earlier proposals may be outstanding. If new kernels are allowed, an empty answer means that
  // the space is used up, unless the strategy has paused. A call does a bounded amount of work.
  virtual std::vector<Point> Propose(const Request& request) = 0;

  // Returns whether the last proposal ran out of time, so that asking again may give more.
  virtual bool paused() const = 0;

  // Only a strategy that learns makes use of this.
  virtual void StartFrom(const Start& /*start*/) {}

  // Takes results in any order. When a search resumes, they come without having been proposed.
  virtual void Observe(const Observation& observation) = 0;
};

struct StrategyOptions {
  v1::Strategy kind = v1::STRATEGY_AUTO;
  uint64_t seed = 0;
  uint64_t max_variants = 0;  // This is 0 if only time limits the search.
  std::vector<Prior> priors;  // The most similar search comes first.
  bool to_the_end = false;    // Set if no limit is expected to cut the search short.
};

// `domain` must outlive the strategy.
std::unique_ptr<Strategy> MakeStrategy(const Domain& domain, StrategyOptions options);

}  // namespace warpsweep
