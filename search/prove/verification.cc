#include "search/prove/verification.h"

#include "core/results/result.h"
#include "core/space/space.h"

namespace warpsweep {
namespace {

constexpr uint32_t kFirstRounds = 24;  // Each further look doubles the samples.
constexpr int kMostVerifyingLooks = 6;

}  // namespace

Verification::Verification(std::vector<Subject> subjects, double regression_limit, double seconds)
    : subjects_(std::move(subjects)), floor_(1 - regression_limit), seconds_left_(seconds) {
  Ask();
}

void Verification::Ask() {
  const uint32_t rounds = kFirstRounds << std::max(0, looks_ - 1);
  Heats heats;
  for (const Subject& subject : subjects_) {
    const std::string& name = subject.result.variant();
    for (const v1::Speedup& speedup : subject.result.speedups()) {
      const std::string workload = WorkloadName(speedup.workload());
      if (failures_.contains(name) || looks_ == kMostVerifyingLooks) continue;
      if (looks_ > 0) {
        const double cost = rounds * (trial_.Cost(name, workload) + trial_.Cost(kBase, workload));
        if (IsPrecise(trial_.Against(name, kBase, workload)) || cost > seconds_left_) continue;
        seconds_left_ -= cost;
      }
      heats.Add(speedup.workload(), rounds, VariantOf(subject.result));
    }
  }
  ++looks_;
  next_ = heats.Lease();
}

void Verification::Take(const v1::ConfirmReport& report) {
  for (const v1::HeatReport& heat : report.heats()) trial_.Add(heat);
  failures_.insert(report.failures().begin(), report.failures().end());
  Ask();
}

std::vector<v1::Verified> Verification::Conclude() const {
  std::vector<v1::Verified> all;
  for (const Subject& subject : subjects_) {
    const std::string& name = subject.result.variant();
    v1::Verified& verified = all.emplace_back();
    if (subject.published) *verified.mutable_published() = *subject.published;
    if (subject.shape) *verified.mutable_shape() = *subject.shape;
    verified.set_min_elements(subject.min_elements);
    verified.set_max_elements(subject.max_elements);
    v1::Result& result = *verified.mutable_result();
    if (const auto failure = failures_.find(name); failure != failures_.end()) {
      result.set_variant(name);
      *verified.mutable_failure() = failure->second;
      continue;
    }
    std::vector<v1::Speedup> speedups;
    std::vector<double> weights;
    for (const v1::Speedup& asked : subject.result.speedups()) {
      speedups.push_back(trial_.Speedup(name, WorkloadName(asked.workload())));
      weights.push_back(asked.weight());
    }
    result = MakeResult(VariantOf(subject.result), speedups, weights);
    result.set_policy(subject.result.policy());
    result.set_confirmed(true);
    verified.set_holds((result.score_interval().low() > 1 || !subject.must_gain) &&
                       result.min() >= floor_);
  }
  return all;
}

}  // namespace warpsweep
