#pragma once

#include <cstdint>
#include <vector>

#include "core/statistics.h"
#include "search/strategy.h"
#include "warpsweep/v1/worker_service.pb.h"

namespace warpsweep {

// The best screened variants, by score and on each workload. It holds a bounded number of them.
class Leaderboard {
 public:
  explicit Leaderboard(double regression_limit) : floor_(1 - regression_limit) {}

  // Of a variant that worked. `kernel` is its Identity's.
  void Add(const Observation& observation, uint64_t kernel);

  // Sets the cut-offs of a screen that has its workloads.
  void SetCutoffs(v1::Screen& screen) const;

  // The best by score, the best that lose nowhere, and the best of each workload, with none twice.
  std::vector<Point> Finalists() const;

 private:
  struct Entry {
    double value;
    Point point;
    uint64_t kernel;
  };
  using Ranking = std::vector<Entry>;  // Best first.

  static void Insert(Ranking& ranking, Entry entry);

  double floor_;
  Ranking by_score_;
  Ranking by_safe_score_;  // Less a penalty for losing on a workload, which bars an overall winner.
  std::vector<Ranking> by_workload_;
};

}  // namespace warpsweep
