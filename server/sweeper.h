#pragma once

#include <absl/synchronization/mutex.h>

#include <functional>
#include <map>
#include <thread>

#include "server/active_run.h"

namespace warpsweep {

// Keeps the sweeps, and runs them when they are due. Thread-safe.
class Sweeper {
 public:
  static constexpr size_t kMaxSweeps = 100;
  static constexpr int kMaxJobs = 1000;  // Of one.

  // One that does not `serve` only adds and removes. `scheduler` must outlive it.
  Sweeper(Scheduler& scheduler, bool serve, std::function<absl::Time()> clock);

  v1::AddSweepResponse Add(v1::Sweep sweep);
  v1::Sweep Remove(const std::string& name);
  v1::SweepRun Run(const std::string& name);

 private:
  // Its run under way, if it has one.
  ActiveRun* RunOf(const v1::Sweep& sweep) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Runs `step`, and drops the sweep's run from memory if that ends or breaks it.
  void WithRun(const v1::Sweep& sweep, const std::function<void(ActiveRun&)>& step)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  v1::SweepRun Start(v1::Sweep& sweep, bool due) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  v1::Sweep& Find(const std::string& name) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // False after an error.
  bool Step();

  Scheduler& scheduler_;
  const bool serve_;
  const std::function<absl::Time()> clock_;
  absl::Mutex mutex_;
  std::map<std::string, v1::Sweep> sweeps_ ABSL_GUARDED_BY(mutex_);
  // By sweep. Null if it has none under way, and absent until the database has been asked.
  std::map<std::string, std::unique_ptr<ActiveRun>> runs_ ABSL_GUARDED_BY(mutex_);
  std::jthread thread_;
};

// Checks all but its jobs, and fills in defaults.
v1::Sweep NormalizeSweep(v1::Sweep sweep);

// As sweeps are stored under it.
std::string SweepName(const std::string& given);

}  // namespace warpsweep
