#include "server/fleet/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "core/results/result.h"

namespace warpsweep {

void Metrics::CountCall(const std::string& code) {
  const absl::MutexLock lock(&mutex_);
  ++calls_[code];
}

void Metrics::CountReport(const v1::ReportRequest& report) {
  const absl::MutexLock lock(&mutex_);
  for (const v1::Measurement& measurement : report.screen().measurements()) {
    ++variants_[measurement.has_failure() ? Word(measurement.failure().status()) : "ok"];
  }
  AddUsage(report.usage(), usage_);
}

std::string Metrics::Text(const State& state) const {
  std::vector<prometheus::MetricFamily> families;
  const auto add = [&](const std::string& name, const char* help, const std::string& label,
                       const Counts& values) {
    const auto type =
        name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    prometheus::MetricFamily& family =
        families.emplace_back(prometheus::MetricFamily{"warpsweep_" + name, help, type});
    for (const auto& [key, value] : values) {
      prometheus::ClientMetric& metric = family.metric.emplace_back();
      if (!label.empty()) metric.label.push_back({label, key});
      metric.counter.value = metric.gauge.value = value;
    }
  };
  const auto one = [](auto value) { return Counts{{"", static_cast<double>(value)}}; };

  Counts workers;
  Counts leases;
  Counts compilers{{"busy", 0}, {"idle", 0}};
  for (const v1::Worker& worker : state.workers) {
    if (worker.compile_only()) {
      compilers["busy"] += worker.leases();
      compilers["idle"] += worker.compilers() - worker.leases();
      continue;
    }
    ++workers[worker.environment().gpu().model()];
    leases[worker.environment().gpu().model()] += worker.leases();
  }
  Counts jobs{{"queued", 0}, {"running", 0}};
  for (const v1::JobState job : state.jobs) ++jobs[Word(job)];
  add("workers", "Registered workers.", "model", workers);
  add("leases", "Leases that workers hold.", "model", leases);
  add("compile_only_compilers", "Compilers of compile-only workers.", "state", compilers);
  add("compile_cache_bytes", "The fleet's compile cache.", "", one(state.cache_bytes));
  add("jobs", "Jobs that have not ended.", "state", jobs);
  add("database_bytes", "The database and its write-ahead log.", "", one(state.database_bytes));
  add("disk_free_bytes", "Left on the database's disk.", "", one(state.free_bytes));

  const absl::MutexLock lock(&mutex_);
  add("calls_total", "RPCs that have ended.", "code", calls_);
  add("variants_total", "Screened variants.", "status", variants_);
  add("kernels_compiled_total", "Kernels that workers compiled.", "",
      one(usage_.kernels_compiled()));
  add("compile_seconds_total", "Time that compilers were at work.", "",
      one(usage_.compile_seconds()));
  add("gpu_held_seconds_total", "Time that GPUs were held.", "", one(usage_.gpu_held_seconds()));
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace warpsweep
