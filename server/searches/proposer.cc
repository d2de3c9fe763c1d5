#include "server/searches/proposer.h"

#include <absl/cleanup/cleanup.h>

#include "core/interrupt.h"
#include "os/paths.h"
#include "server/searches/pacing.h"

namespace warpsweep {
namespace {

// Lets a number of threads in at a time. Unlike a semaphore, it keeps their order, so none starves.
class Turnstile {
 public:
  explicit Turnstile(int places) : admitted_(places) {}

  void Enter() {
    const absl::MutexLock lock(&mutex_);
    for (const uint64_t ticket = ++tickets_; ticket > admitted_;) left_.Wait(&mutex_);
  }

  void Leave() {
    const absl::MutexLock lock(&mutex_);
    ++admitted_;
    left_.SignalAll();
  }

 private:
  absl::Mutex mutex_;
  absl::CondVar left_;
  uint64_t tickets_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t admitted_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

Proposer::Proposer(Domain domain, StrategyOptions options)
    : domain_(std::move(domain)),
      learns_(options.kind == v1::STRATEGY_AUTO),
      strategy_(MakeStrategy(domain_, std::move(options))) {}

void Proposer::SetCounts(uint64_t done, uint64_t total) {
  const absl::MutexLock lock(&turn_);
  proposed_ = done;
  total_ = total;
}

void Proposer::Observe(Observation observation) {
  const absl::MutexLock lock(&inbox_mutex_);
  inbox_.push_back(std::move(observation));
}

void Proposer::StartFrom(Start start) {
  const absl::MutexLock lock(&inbox_mutex_);
  start_ = std::move(start);
}

void Proposer::CatchUp() {
  const absl::MutexLock lock(&turn_);
  TakeInbox();
}

void Proposer::TakeInbox() {
  absl::ReleasableMutexLock lock(&inbox_mutex_);
  const std::vector<Observation> arrived = std::exchange(inbox_, {});
  const std::optional<Start> start = std::exchange(start_, {});
  lock.Release();
  if (start) strategy_->StartFrom(*start);
  for (const Observation& observation : arrived) strategy_->Observe(observation);
}

bool Proposer::AtLimit() const { return total_ != 0 && proposed_ >= total_; }

Proposer::Batch Proposer::Next(Request request) {
  InterruptScope::ThrowIfInterrupted();
  if (total_ != 0) request.variants = std::min(request.variants, total_ - proposed_);
  Batch batch;
  for (const Point& point : strategy_->Propose(request))
    batch.push_back(domain_.space().ToVariant(point));
  proposed_ += batch.size();
  return batch;
}

Proposer::Delivery Proposer::Propose(const Order& order) {
  const absl::MutexLock lock(&turn_);
  // More proposals at once than there are cores would only delay the calls of everybody else.
  static Turnstile cores(UsableCores());
  cores.Enter();
  const absl::Cleanup leave = [] { cores.Leave(); };
  TakeInbox();
  Delivery delivery;
  while (delivery.timing.size() < order.timing && !AtLimit()) {
    Batch batch = Next(kTimingRequest);
    if (batch.empty()) break;
    delivery.timing.push_back(std::move(batch));
  }
  while (delivery.compiling.size() < order.compiling && !AtLimit()) {
    const size_t together =
        order.batching ? order.batching->Kernels(order.seconds_left, learns_, batches_++) : 0;
    Request request = CompilingRequest(learns_, order.compilers, proposed_, total_,
                                       order.kernel_seconds, order.sharing, together);
    request.seconds = order.seconds_left;
    Batch batch = Next(request);
    delivery.exhausted = batch.empty() && !strategy_->paused();
    if (!batch.empty()) delivery.compiling.push_back(std::move(batch));
    if (delivery.exhausted || strategy_->paused()) break;
  }
  return delivery;
}

}  // namespace warpsweep
