#pragma once

#include <absl/synchronization/mutex.h>

#include <memory>
#include <vector>

#include "search/choose/strategy.h"
#include "server/searches/batching.h"
#include "tunable/tunable.h"

namespace warpsweep {

// A search's strategy, behind a lock of its own. Handing it a result never waits for a proposal,
// which may be fitting a model. Thread-safe.
class Proposer {
 public:
  // The free slots of one worker, and what decides the size of their leases.
  struct Order {
    uint32_t timing = 0;
    uint32_t compiling = 0;
    uint32_t compilers = 0;
    double kernel_seconds = 0;
    CompileSharing sharing = CompileSharing::kHeaders;
    std::optional<Batching> batching;
    double seconds_left = 0;  // Screening ends then.
  };

  using Batch = std::vector<v1::Variant>;

  // It may hold fewer batches than were ordered.
  struct Delivery {
    std::vector<Batch> timing;
    std::vector<Batch> compiling;
    bool exhausted = false;  // The space has no more variants.
  };

  Proposer(Domain domain, StrategyOptions options);

  const Domain& domain() const { return domain_; }

  // `done` variants have been tried already, and at most `total` may be. With 0, there is no limit.
  void SetCounts(uint64_t done, uint64_t total);

  // The strategy sees these at the next CatchUp or Propose.
  void Observe(Observation observation);
  void StartFrom(Start start);
  void CatchUp();

  // Calls take turns. Each does a bounded amount of work, and obeys an InterruptScope.
  Delivery Propose(const Order& order);

 private:
  void TakeInbox() ABSL_EXCLUSIVE_LOCKS_REQUIRED(turn_);
  bool AtLimit() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(turn_);
  Batch Next(Request request) ABSL_EXCLUSIVE_LOCKS_REQUIRED(turn_);

  const Domain domain_;
  const bool learns_;
  absl::Mutex turn_;
  const std::unique_ptr<Strategy> strategy_ ABSL_PT_GUARDED_BY(turn_);
  uint64_t proposed_ ABSL_GUARDED_BY(turn_) = 0;
  uint64_t batches_ ABSL_GUARDED_BY(turn_) = 0;
  uint64_t total_ ABSL_GUARDED_BY(turn_) = 0;
  absl::Mutex inbox_mutex_;
  std::vector<Observation> inbox_ ABSL_GUARDED_BY(inbox_mutex_);
  std::optional<Start> start_ ABSL_GUARDED_BY(inbox_mutex_);
};

}  // namespace warpsweep
