#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "core/results/statistics.h"
#include "search/choose/strategy.h"
#include "warpsweep/v1/worker_service.pb.h"

namespace warpsweep {

// Returns the mean speedup, less a penalty for falling below `floor` anywhere.
double SafeMean(const std::vector<double>& speedups, double floor);

// Keeps a bounded number of the best screened variants, by score and on each workload.
class Leaderboard {
 public:
  // `sizes` has a number for each workload, which is equal for those of one shape and size. If it
  // is empty, each workload counts as a size of its own.
  explicit Leaderboard(double regression_limit, std::vector<uint64_t> sizes = {})
      : floor_(1 - regression_limit), sizes_(std::move(sizes)) {}

  // Adds a variant that worked. `kernel` is its Identity::kernel.
  void Add(const Observation& observation, uint64_t kernel);

  // Sets the cut-offs of a screen whose workloads are already set.
  void SetCutoffs(v1::Screen& screen) const;

  // Returns the best points by score, the best that lose nowhere, and the best of each size, each
  // once. All first places come before any second place.
  std::vector<Point> Finalists() const;

  // Returns the longest time that a finalist's kernel took to compile.
  double SlowestCompile() const;

 private:
  struct Entry {
    double value;
    Point point;
    uint64_t kernel;
  };
  using Ranking = std::vector<Entry>;  // The best entry comes first.

  static void Insert(Ranking& ranking, Entry entry);
  // Returns the entries that are finalists, best first. A variant may have several.
  std::vector<const Entry*> Places() const;

  double floor_;
  std::vector<uint64_t> sizes_;
  Ranking by_score_;
  // Ranks by score less a penalty for losing on a workload, which bars an overall winner.
  Ranking by_safe_score_;
  std::vector<Ranking> by_workload_;
  std::map<uint64_t, Ranking> by_size_;  // A band must be safe on every workload of its sizes.
  std::map<uint64_t, double> compile_seconds_;  // The key is the kernel.
};

// Adds the points that are one step from `points` in one compile-time parameter, until there are
// `limit` in all. The neighbours of earlier points come first.
void AddNeighbours(const Space& space, size_t limit, std::vector<Point>& points);

}  // namespace warpsweep
