#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/random.h"
#include "search/choose/kernel_search.h"
#include "search/choose/ledger.h"
#include "search/choose/settings_search.h"
#include "search/choose/strategy.h"
#include "search/choose/walk.h"

namespace warpsweep {

// This is the model-based strategy. Its objectives are the score and, with several workloads, the
// speedup on each. It gives each request to one algorithm and one objective, whose searches then
// choose the kernels and their run-time settings. A random walk finds what they leave.
class AutoStrategy : public Strategy {
 public:
  AutoStrategy(const Domain& domain, const StrategyOptions& options);
  AutoStrategy(const AutoStrategy&) = delete;
  AutoStrategy& operator=(const AutoStrategy&) = delete;

  std::vector<Point> Propose(const Request& request) override;
  bool paused() const override { return walk_.paused(); }
  void StartFrom(const Start& start) override;
  void Observe(const Observation& observation) override;

 private:
  // Holds the search of one algorithm.
  struct Branch {
    uint32_t algorithm;
    KernelSearch kernels;
    std::optional<SettingsSearch> settings;
    std::vector<float> best;  // Holds the best value of each objective.
    double compile_seconds = 0;
    size_t compiles = 0;
    std::vector<Indexes> openers;  // These are tried before the model is asked, the last first.
    size_t refined = 0;            // Counts the variants proposed for kernels that already worked.
  };

  std::vector<float> Objectives(const Observation& observation) const;
  // Returns how much the branch's effort on each objective is worth.
  std::vector<double> Prospects(const Branch& branch) const;
  // Returns the branches, starting with the branch furthest behind its share of the compilers.
  std::vector<Branch*> Queue();
  // Returns how many kernels of a branch one request should get.
  size_t BatchSize(const Branch& branch, const Request& request) const;
  void Open(Branch& branch, const Request& request, std::vector<Point>& points);
  void Refine(Branch& branch, size_t count, std::vector<Point>& points);
  void RefineAny(size_t count, std::vector<Point>& points);
  void Sweep(const Request& request, std::vector<Point>& points);

  const Domain& domain_;
  Random random_;
  Ledger ledger_;
  Walk walk_;
  std::vector<Branch> branches_;
  std::vector<float> best_;  // Holds each objective's best value. Empty until a variant has worked.
};

}  // namespace warpsweep
