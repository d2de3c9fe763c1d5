#pragma once

#include <absl/synchronization/mutex.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

inline void AddUsage(const v1::Usage& part, v1::Usage& sum) {
  sum.set_kernels_compiled(sum.kernels_compiled() + part.kernels_compiled());
  sum.set_compile_seconds(sum.compile_seconds() + part.compile_seconds());
  sum.set_gpu_held_seconds(sum.gpu_held_seconds() + part.gpu_held_seconds());
}

// Keeps a coordinator's counts since it started. Thread-safe.
class Metrics {
 public:
  // Holds the present values of the gauges.
  struct State {
    std::vector<v1::Worker> workers;
    std::vector<v1::JobState> jobs;  // Lists the jobs that have not ended.
    uint64_t database_bytes = 0;
    uint64_t free_bytes = 0;
    uint64_t cache_bytes = 0;
  };

  void CountCall(const std::string& code);
  void CountReport(const v1::ReportRequest& report);

  // Returns the metrics in Prometheus's text format.
  std::string Text(const State& state) const;

 private:
  using Counts = std::map<std::string, double>;

  mutable absl::Mutex mutex_;
  Counts calls_ ABSL_GUARDED_BY(mutex_);
  Counts variants_ ABSL_GUARDED_BY(mutex_);
  v1::Usage usage_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace warpsweep
