#pragma once

#include <absl/synchronization/mutex.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "os/clock.h"
#include "warpsweep/v1/client_service.pb.h"
#include "warpsweep/v1/compile_service.pb.h"

namespace warpsweep {

// Returns a text that is equal for toolchains that build the same code.
std::string VersionsOf(const v1::Toolchain& toolchain);

// Passes GPU workers' compiles on to compile-only workers with the same toolchain. It stores
// nothing: whoever gets no reply compiles for itself. The methods that are named for an RPC do what
// that says, and obey an InterruptScope. Thread-safe.
class CompileExchange {
 public:
  // A worker that is silent for `worker_seconds` has gone. `new_id` numbers the workers.
  CompileExchange(const Clock& clock, double worker_seconds, std::function<uint64_t()> new_id)
      : clock_(clock), worker_seconds_(worker_seconds), new_id_(std::move(new_id)) {}

  v1::OrderCompileResponse OrderCompile(v1::OrderCompileRequest request,
                                        const std::function<bool()>& cancelled);
  v1::TakeCompilesResponse TakeCompiles(const v1::TakeCompilesRequest& request);
  void FinishCompile(const v1::FinishCompileRequest& request);

  // Counts the compilers that can serve a toolchain now.
  uint32_t Compilers(const v1::Toolchain& toolchain);
  std::vector<v1::Worker> ListWorkers();

 private:
  struct Order {
    uint64_t id = 0;
    std::string toolchain;
    std::string request;
    uint64_t worker = 0;  // This is 0 while the order waits.
    int callers = 0;
    std::optional<std::string> reply;
    absl::CondVar answered;
  };

  struct Worker {
    v1::Worker info;
    std::string toolchain;
    double last_seen = 0;
    int overdue = 0;  // So many of its compiles in a row took too long.
    double rests_until = 0;
    std::map<uint64_t, std::shared_ptr<Order>> orders;
  };

  uint64_t Join(const v1::TakeCompilesRequest& request) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Puts the worker's orders that are not `held` back in the queue.
  void TakeBack(Worker& worker, const std::vector<uint64_t>& held)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void DropSilent() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  uint32_t Count(const std::string& toolchain) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Withdraw(const std::shared_ptr<Order>& order, bool overdue)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Clock& clock_;
  const double worker_seconds_;
  const std::function<uint64_t()> new_id_;
  absl::Mutex mutex_;
  absl::CondVar work_;
  uint64_t orders_made_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<uint64_t, Worker> workers_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, std::shared_ptr<Order>> by_content_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, std::deque<std::shared_ptr<Order>>> waiting_
      ABSL_GUARDED_BY(mutex_);  // The key is the toolchain.
};

}  // namespace warpsweep
