#include "server/compiles/exchange.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "core/error.h"
#include "core/hash.h"
#include "core/interrupt.h"
#include "core/text.h"

namespace warpsweep {
namespace {

constexpr uint32_t kMostCompilersEach = 1024;
constexpr size_t kMostOrders = 4096;  // Each has a thread that waits for it.
constexpr double kLongestOrderSeconds = 3600;
constexpr absl::Duration kOrderCheck = absl::Milliseconds(100);

// A worker that is overdue so often in a row gets no work for a while.
constexpr int kMostOverdue = 2;
constexpr double kRestSeconds = 60;

}  // namespace

std::string VersionsOf(const v1::Toolchain& toolchain) {
  return fmt::format("{}\n{}\n{}", toolchain.nvrtc(), toolchain.nvcc(), toolchain.cccl());
}

uint32_t CompileExchange::Count(const std::string& toolchain) {
  DropSilent();
  uint32_t compilers = 0;
  for (const auto& [id, worker] : workers_) {
    if (worker.toolchain == toolchain && worker.rests_until <= clock_.Steady())
      compilers += worker.info.compilers();
  }
  return compilers;
}

uint32_t CompileExchange::Compilers(const v1::Toolchain& toolchain) {
  const absl::MutexLock lock(&mutex_);
  return workers_.empty() ? 0 : Count(VersionsOf(toolchain));
}

std::vector<v1::Worker> CompileExchange::ListWorkers() {
  const absl::MutexLock lock(&mutex_);
  DropSilent();
  std::vector<v1::Worker> list;
  for (const auto& [id, worker] : workers_) {
    v1::Worker& info = list.emplace_back(worker.info);
    info.set_leases(static_cast<uint32_t>(worker.orders.size()));
    const bool rests = worker.rests_until > clock_.Steady();
    info.set_health(rests ? v1::WORKER_HEALTH_SLOW : v1::WORKER_HEALTH_OK);
    if (rests) info.set_message("its compiles took too long, so it gets none for a minute");
  }
  return list;
}

void CompileExchange::TakeBack(Worker& worker, const std::vector<uint64_t>& held) {
  std::erase_if(worker.orders, [&](const auto& entry) {
    mutex_.AssertHeld();
    if (std::ranges::count(held, entry.first) > 0) return false;
    entry.second->worker = 0;
    waiting_[worker.toolchain].push_front(entry.second);
    work_.SignalAll();
    return true;
  });
}

void CompileExchange::DropSilent() {
  const double now = clock_.Steady();
  for (auto place = workers_.begin(); place != workers_.end();) {
    if (now - place->second.last_seen <= worker_seconds_) {
      ++place;
      continue;
    }
    spdlog::info("compile-only worker {} has gone", place->first);
    TakeBack(place->second, {});
    place = workers_.erase(place);
  }
}

void CompileExchange::Withdraw(const std::shared_ptr<Order>& order, bool overdue) {
  if (order->worker == 0) {
    std::erase(waiting_[order->toolchain], order);
    return;
  }
  Worker& worker = workers_.at(order->worker);
  worker.orders.erase(order->id);
  if (overdue && ++worker.overdue >= kMostOverdue)
    worker.rests_until = clock_.Steady() + kRestSeconds;
  work_.SignalAll();
}

v1::OrderCompileResponse CompileExchange::OrderCompile(v1::OrderCompileRequest request,
                                                       const std::function<bool()>& cancelled) {
  if (!(request.limit_seconds() > 0)) throw BadInput("a compile needs a positive limit_seconds");
  const double deadline = clock_.Steady() + std::min(request.limit_seconds(), kLongestOrderSeconds);
  const std::string toolchain = VersionsOf(request.toolchain());
  const std::string content = Sha256(request.request()) + toolchain;
  v1::OrderCompileResponse response;
  const absl::MutexLock lock(&mutex_);
  if (Count(toolchain) == 0 || by_content_.size() >= kMostOrders) return response;
  if (!by_content_.contains(content)) {
    Order& made =
        *waiting_[toolchain].emplace_back(by_content_[content] = std::make_shared<Order>());
    made.id = ++orders_made_;
    made.toolchain = toolchain;
    made.request = std::move(*request.mutable_request());
    work_.SignalAll();
  }
  const std::shared_ptr<Order> order = by_content_.at(content);
  ++order->callers;
  const absl::Cleanup leave = [&] {
    mutex_.AssertHeld();
    if (--order->callers > 0) return;
    by_content_.erase(content);
    if (!order->reply) Withdraw(order, clock_.Steady() >= deadline);
  };
  while (!order->reply && clock_.Steady() < deadline &&
         (Count(toolchain) > 0 || order->worker != 0) && !cancelled()) {
    InterruptScope::ThrowIfInterrupted();
    order->answered.WaitWithTimeout(&mutex_, kOrderCheck);
  }
  response.set_reply(order->reply.value_or(""));
  return response;
}

uint64_t CompileExchange::Join(const v1::TakeCompilesRequest& request) {
  const uint64_t id = new_id_();
  Worker& worker = workers_[id];
  worker.toolchain = VersionsOf(request.toolchain());
  worker.info.set_id(id);
  worker.info.set_host(OneLine(request.host(), 256));
  worker.info.set_compile_only(true);
  worker.info.set_compilers(request.compilers());
  *worker.info.mutable_environment()->mutable_toolchain() = request.toolchain();
  spdlog::info("compile-only worker {} has joined with {} compilers", id, request.compilers());
  return id;
}

v1::TakeCompilesResponse CompileExchange::TakeCompiles(const v1::TakeCompilesRequest& request) {
  if (request.compilers() > kMostCompilersEach)
    throw BadInput("a worker can have at most {} compilers", kMostCompilersEach);
  v1::TakeCompilesResponse response;
  const absl::MutexLock lock(&mutex_);
  const bool known = workers_.contains(request.worker_id());
  if (request.compilers() == 0) {
    if (known) workers_.at(request.worker_id()).last_seen = -HUGE_VAL;
    DropSilent();
    return response;
  }
  const uint64_t id = known ? request.worker_id() : Join(request);
  response.set_worker_id(id);
  const double start = workers_.at(id).last_seen = clock_.Steady();
  // The answer that carried an order may have been lost.
  TakeBack(workers_.at(id), {request.held().begin(), request.held().end()});
  if (!known) {
    // Another coordinator has given them out, and this one uses their numbers anew.
    *response.mutable_revoked() = request.held();
    return response;
  }
  while (workers_.contains(id)) {
    Worker& worker = workers_.at(id);
    for (auto& queue = waiting_[worker.toolchain];
         !queue.empty() && worker.orders.size() < worker.info.compilers() &&
         worker.rests_until <= clock_.Steady();
         queue.pop_front()) {
      Order& order = *(worker.orders[queue.front()->id] = queue.front());
      order.worker = id;
      (*response.mutable_compiles())[order.id] = order.request;
    }
    for (const uint64_t held : request.held()) {
      if (!worker.orders.contains(held)) response.add_revoked(held);
    }
    if (!response.compiles().empty() || !response.revoked().empty() ||
        clock_.Steady() - start >= std::min(1.0, worker_seconds_ / 4))
      break;
    InterruptScope::ThrowIfInterrupted();
    work_.WaitWithTimeout(&mutex_, kOrderCheck);
  }
  return response;
}

void CompileExchange::FinishCompile(const v1::FinishCompileRequest& request) {
  const absl::MutexLock lock(&mutex_);
  const auto worker = workers_.find(request.worker_id());
  if (worker == workers_.end()) return;
  const auto order = worker->second.orders.extract(request.compile_id());
  if (!order) return;
  worker->second.overdue = 0;
  order.mapped()->reply = request.reply();
  order.mapped()->answered.SignalAll();
  work_.SignalAll();
}

}  // namespace warpsweep
