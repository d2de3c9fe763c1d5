#include "core/results/recording.h"

#include <set>

#include "core/error.h"
#include "core/results/statistics.h"
#include "core/space/shapes.h"
#include "core/space/space.h"
#include "core/space/workload.h"
#include "core/text.h"

namespace warpsweep {
namespace {

void CheckTimes(const v1::RecordedVariant& row, int workloads) {
  if (row.samples_size() != workloads) {
    throw BadInput("variant {} has times for {} workloads, but the recording has {}",
                   Quote(row.variant().name()), row.samples_size(), workloads);
  }
  for (const v1::Samples& samples : row.samples()) {
    if (!AreValidTimes(samples.gpu_seconds())) {
      throw BadInput("variant {} has a time that is missing, zero, negative or not finite",
                     Quote(row.variant().name()));
    }
  }
}

// Returns the plan of a recording, without its space.
v1::Plan PlanOf(const v1::Recording& head) {
  if (head.problem().kernel().empty()) throw BadInput("the recording names no kernel");
  if (!head.has_space()) throw BadInput("the recording has no variants");
  std::set<std::string> names;
  for (const Workload& workload : head.workloads()) {
    CheckSize(workload);
    names.insert(WorkloadName(workload));
  }
  if (names.empty() || std::ssize(names) != head.workloads_size()) {
    throw BadInput("the recording needs at least one workload, and none twice");
  }
  if (!head.has_base() || head.base().has_failure()) {
    throw BadInput("the recording has no working base to compare with");
  }
  CheckTimes(head.base(), head.workloads_size());
  v1::Plan plan;
  *plan.mutable_problem() = head.problem();
  *plan.mutable_workloads() = head.workloads();
  const std::vector<double> weights = head.weights().empty()
                                          ? DefaultWeights(ToVector(plan.workloads()))
                                          : ToVector(head.weights());
  CheckWeights("workload", weights, plan.workloads_size());
  plan.mutable_weights()->Assign(weights.begin(), weights.end());
  *plan.mutable_base() = head.base().variant();
  plan.mutable_base()->set_name(kBase);
  for (const std::string& axis : CommonAxes(ToVector(plan.workloads()))) {
    if (std::ranges::count(head.guards(), axis) == 0) plan.add_shape_axes(axis);
  }
  if (ShapesOf(plan).size() == 1) plan.clear_shape_axes();
  return plan;
}

}  // namespace

CoverageCheck::CoverageCheck(const v1::Recording& head)
    : plan_(PlanOf(head)), ranges_(head.space()), listed_(ranges_.algorithms()) {
  for (Algorithm& algorithm : listed_) algorithm.listed.clear();
}

void CoverageCheck::Add(const v1::RecordedVariant& row) {
  const std::string& name = row.variant().name();
  const auto point = ranges_.Find(row.variant());
  if (!point) throw BadInput("variant {} lies outside the recording's ranges", Quote(name));
  if (ranges_.ToVariant(*point).name() != name) {
    throw BadInput("variant {} is not named after its parameters", Quote(name));
  }
  if (!names_.insert(name).second) throw BadInput("variant {} appears twice", Quote(name));
  if (!row.has_failure()) CheckTimes(row, plan_.workloads_size());
  listed_[point->algorithm].listed.push_back(point->indexes);
}

v1::Plan CoverageCheck::Finish() {
  std::erase_if(listed_, [](const Algorithm& algorithm) { return algorithm.listed.empty(); });
  if (listed_.empty()) throw BadInput("the recording has no variants");
  *plan_.mutable_space() = Space(std::move(listed_)).ToProto();
  return std::move(plan_);
}

v1::Plan Coverage(const v1::Recording& recording) {
  if (recording.rows().empty()) throw BadInput("the recording has no variants");
  CoverageCheck check(recording);
  for (const v1::RecordedVariant& row : recording.rows()) check.Add(row);
  return check.Finish();
}

std::optional<std::string> ObjectiveNote(const v1::Recording& recording) {
  if (recording.other_objectives().empty()) return std::nullopt;
  return fmt::format(
      "the file was tuned for {}, but warpsweep ranks variants by time alone, so the winners may "
      "differ",
      Printable(Join(ToVector(recording.other_objectives())), 200));
}

std::vector<v1::Recording> SplitRecording(v1::Recording recording) {
  constexpr size_t kPartBytes = size_t{1} << 20;
  google::protobuf::RepeatedPtrField<v1::RecordedVariant> rows;
  rows.Swap(recording.mutable_rows());
  std::vector<v1::Recording> parts;
  parts.push_back(std::move(recording));
  size_t bytes = 0;
  for (v1::RecordedVariant& row : rows) {
    if (bytes > kPartBytes) {
      parts.emplace_back();
      bytes = 0;
    }
    bytes += row.ByteSizeLong();
    *parts.back().add_rows() = std::move(row);
  }
  return parts;
}

}  // namespace warpsweep
