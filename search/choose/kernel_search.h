#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/random.h"
#include "search/choose/compile_cost.h"
#include "search/choose/features.h"
#include "search/choose/ledger.h"
#include "search/choose/strategy.h"
#include "search/choose/warm_start.h"

namespace warpsweep {

// Chooses which kernels of one algorithm to compile, by Bayesian optimisation. A kernel is worth
// what its best run-time setting reached. Each objective has a model of its own.
class KernelSearch {
 public:
  struct Choice {
    Indexes indexes;
    // Set if the point won an earlier search, so its run-time values are worth trying too.
    bool whole = false;
  };

  // `domain` and `ledger` must outlive this object.
  KernelSearch(const Domain& domain, const Ledger& ledger, uint32_t algorithm,
               const std::vector<Prior>& priors, uint64_t seed);

  // Returns up to `count` legal points that the ledger has not seen, though they may equal each
  // other. The space is only sampled, so points may remain even if none is returned. Kernels that
  // seem to take more than `seconds` to compile come last.
  std::vector<Choice> Choose(size_t objective, size_t count, double seconds);

  // Notes that a point's kernel was proposed.
  void Expect(const Indexes& indexes, const Identity& identity);

  // `values` has one entry for each objective, or is empty if the point failed.
  void Observe(const Indexes& indexes, const Identity& identity, const std::vector<float>& values);

  void ObserveCost(const Point& point, double seconds) { cost_.Add(point, seconds); }

  // These count the kernels with a result, and the kernels that still wait for a result.
  size_t measured() const { return kernels_.size(); }
  size_t pending() const { return pending_.size(); }

 private:
  // Caches what is slow to find out about a kernel, and never changes.
  struct Facts {
    std::optional<Identity> identity;
    bool predicted = false;
    std::array<float, WarmStart::kMaxPriors> predictions{};
  };

  struct Model {
    Hyperparameters hyper;
    size_t learned_at = 0;  // This many kernels were measured when the model last learned.
    std::vector<Indexes> runners_up;  // The last pool's best kernels start the next pool.
  };

  struct Objective {
    std::vector<float> values;  // Holds each kernel's best value, or 0 if the kernel failed.
    Model cold;
    Model warm;  // This model also sees the priors' predictions.
  };

  class Pool;

  uint64_t Key(const Identity& identity) const;
  std::optional<Identity> Identify(const Indexes& kernel);
  bool IsNew(const Indexes& kernel);
  Indexes RandomKernel();
  Indexes Neighbour(Indexes kernel);
  Objective& GetObjective(size_t objective);
  Rows Describe(const std::vector<Indexes>& kernels, bool warm);
  GaussianProcess Fit(const Objective& objective, const std::vector<size_t>& training, Model& model,
                      bool warm);
  // Returns random kernels, each the furthest of a few candidates from the earlier kernels. Powers
  // of two count as further, since GPUs tend to suit them.
  std::vector<Indexes> ChooseApart(size_t count);
  std::vector<Indexes> ChooseByModel(Objective& objective, size_t count, double seconds);
  // Returns what a gain from each kernel is worth, given its cost.
  std::vector<float> Worths(const std::vector<Indexes>& kernels, double seconds);

  const Domain& domain_;
  const Ledger& ledger_;
  const Algorithm& algorithm_;
  Point probe_;  // Saves an allocation for each point that is identified.
  Random random_;
  Features features_;
  WarmStart warm_start_;
  CompileCost cost_;
  size_t next_winner_ = 0;
  size_t turns_ = 0;

  std::vector<Indexes> kernels_;
  std::unordered_map<uint64_t, size_t> positions_;  // Maps a Key to its index in `kernels_`.
  std::vector<Objective> objectives_;
  // Pairs each pending kernel with its Key, oldest first.
  std::vector<std::pair<uint64_t, Indexes>> pending_;
  std::unordered_map<uint64_t, Facts> facts_;  // The key is HashIndexes of the kernel.
};

}  // namespace warpsweep
