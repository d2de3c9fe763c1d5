#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/random.h"
#include "core/results/screening.h"
#include "core/space/domain.h"
#include "search/prove/leaderboard.h"
#include "warpsweep/v1/recording.pb.h"

namespace warpsweep {

// A recording of one workload, to be searched as the product searches it.
class Replay {
 public:
  struct Outcome {
    // For each budget: the optimum's recorded mean time over the returned variant's.
    std::vector<double> fractions;
    Prior history;
  };

  explicit Replay(const v1::Recording& recording);

  const std::string& kernel() const { return kernel_; }
  const Space& space() const { return domain_.space(); }

  // `budgets` rise. `outstanding` proposals are kept waiting for their results.
  Outcome Run(const StrategyOptions& options, const std::vector<size_t>& budgets,
              size_t outstanding) const;

  // Says what trying one of the recording's rows takes.
  struct Cost {
    double compile_seconds = 0;
    double seconds = 0;
  };

  // Returns the rows in the order in which they are tried, until their costs add up to `seconds`.
  std::vector<size_t> Trace(uint64_t seed, const std::vector<Cost>& costs, double seconds) const;

  // Another recording's history, at those of its variants that this one has.
  Prior Translate(const Replay& other, const Prior& history) const;

  // Claims that this recording's fastest 1% fail. The rest stays true, so that it earns trust.
  Prior Mislead(Prior prior) const;

 private:
  Observation Observe(Point point, Leaderboard& leaders, Random& random) const;

  std::string kernel_;
  Domain domain_;
  std::map<Point, std::vector<double>> samples_;  // Empty for a variant that failed.
  std::map<Point, size_t> rows_;
  Baseline base_;
  double optimum_seconds_ = 0;
};

}  // namespace warpsweep
