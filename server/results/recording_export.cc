#include "server/results/recording_export.h"

#include <cmath>
#include <map>

#include "core/error.h"
#include "core/results/recording.h"
#include "core/results/result.h"
#include "core/space/shapes.h"
#include "db/jobs.h"
#include "db/results.h"
#include "server/results/results.h"

namespace warpsweep {
namespace {

constexpr size_t kMaxRecordedSamples = 128;

// Holds the samples of the base and of the finalists, by variant and workload.
using Pooled = std::map<std::pair<std::string, std::string>, std::vector<double>>;

// Takes evenly spaced samples, and rounds them to a nanosecond, which is finer than the GPU's
// timer.
v1::Samples Thinned(Doubles seconds) {
  v1::Samples samples;
  const size_t kept = std::min(seconds.size(), kMaxRecordedSamples);
  for (size_t i = 0; i < kept; ++i) {
    samples.add_gpu_seconds(std::max(1.0, std::round(seconds[i * seconds.size() / kept] * 1e9)) /
                            1e9);
  }
  return samples;
}

Pooled PoolSamples(db::Connection& db, uint64_t search, const v1::Plan& plan) {
  Pooled pooled;
  const auto pool = [&](const std::string& variant, const Workload& workload,
                        const v1::Samples& from) {
    auto& to = pooled[{variant, WorkloadName(workload)}];
    to.insert(to.end(), from.gpu_seconds().begin(), from.gpu_seconds().end());
  };
  db::ForEachReport(db, search, [&](const v1::ReportRequest& report, const v1::Environment&) {
    for (int w = 0; w < report.screen().base_size(); ++w) {
      pool(kBase, plan.workloads(w), report.screen().base(w));
    }
    if (!report.confirm().disturbance().empty()) return;
    for (const v1::HeatReport& heat : report.confirm().heats()) {
      for (const auto& [variant, samples] : heat.variants())
        pool(variant, heat.workload(), samples);
    }
  });
  return pooled;
}

v1::Recording RecordingHead(const v1::Search& search, const v1::Plan& plan, Pooled& pooled) {
  v1::Recording recording;
  recording.set_format(kRecordingFormat);
  recording.set_version(kRecordingVersion);
  *recording.mutable_problem() = plan.problem();
  *recording.mutable_environment() = search.environment();
  *recording.mutable_space() = plan.space();
  for (v1::Algorithm& algorithm : *recording.mutable_space()->mutable_algorithms())
    algorithm.clear_listed();
  *recording.mutable_workloads() = plan.workloads();
  for (const std::string& axis : CommonAxes(ToVector(plan.workloads()))) {
    const Shape first = ShapeOf(plan.workloads(0), {axis});
    const bool varies = !std::ranges::all_of(
        plan.workloads(), [&](const Workload& each) { return HasShape(each, first); });
    if (IsOwnKernel(plan.problem()) && varies && std::ranges::count(plan.shape_axes(), axis) == 0)
      recording.add_guards(axis);
  }
  *recording.mutable_weights() = plan.weights();
  *recording.mutable_base()->mutable_variant() = plan.base();
  for (const Workload& workload : plan.workloads()) {
    *recording.mutable_base()->add_samples() = Thinned(pooled[{kBase, WorkloadName(workload)}]);
  }
  return recording;
}

v1::RecordedVariant ToRow(const v1::Measurement& measurement,
                          const std::vector<std::string>& workloads, const Pooled& pooled) {
  v1::RecordedVariant row;
  *row.mutable_variant() = measurement.variant();
  row.set_policy(measurement.policy());
  if (measurement.has_failure()) *row.mutable_failure() = measurement.failure();
  for (int w = 0; w < std::ssize(workloads) && !row.has_failure(); ++w) {
    const auto exact = pooled.find({row.variant().name(), workloads[w]});
    *row.add_samples() = exact != pooled.end() ? Thinned(exact->second)
                                               : Thinned(measurement.samples(w).gpu_seconds());
  }
  return row;
}

}  // namespace

void ExportRecording(Readers& readers, const v1::ExportRecordingRequest& request,
                     const std::function<bool(const v1::ExportRecordingResponse&)>& send) {
  v1::ExportRecordingResponse response;
  Pooled pooled;
  std::vector<std::string> workloads;
  std::vector<uint64_t> results;
  const uint64_t search_id = readers.Read([&](db::Connection& db) {
    const v1::Job job = db::LoadJob(db, request.job_id());
    const v1::Search& search = PickSearch(job, request.gpu());
    if (search.evaluated() == 0) throw BadInput("job {} has no results yet", job.id());
    RequireSamples(db, job.id(), search.id());
    const v1::Plan plan = db::LoadPlan(db, search.id());
    if (plan.constrained()) {
      throw BadInput(
          "a recording needs a time for every variant on every workload, and job {}'s constraints "
          "name an axis; take --format record or csv",
          job.id());
    }
    std::ranges::transform(plan.workloads(), std::back_inserter(workloads), WorkloadName);
    pooled = PoolSamples(db, search.id(), plan);
    *response.mutable_part() = RecordingHead(search, plan, pooled);
    results = db::ResultIds(db, search.id());
    return search.id();
  });
  const auto add = [&](db::Connection& db, uint64_t id) -> size_t {
    const std::optional<v1::Measurement> measurement = db::LoadResult(db, id);
    if (!measurement || !measurement->disturbance().empty() || measurement->draft()) return 0;
    return (*response.mutable_part()->add_rows() = ToRow(*measurement, workloads, pooled))
        .ByteSizeLong();
  };
  SendInParts(readers, results, add, [&] { return send(std::exchange(response, {})); });
  // The search may have been thinned meanwhile.
  readers.Read([&](db::Connection& db) { RequireSamples(db, request.job_id(), search_id); });
}

}  // namespace warpsweep
