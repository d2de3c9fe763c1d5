#include "core/results/result.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <numeric>

#include "core/space/shapes.h"
#include "core/space/space.h"
#include "core/text.h"
#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {
namespace {

constexpr size_t kMaxReasonBytes = 400;
constexpr size_t kMaxLogBytes = 16384;

v1::Interval ToInterval(const Estimate& estimate) {
  v1::Interval interval;
  interval.set_low(estimate.low);
  interval.set_high(estimate.high);
  interval.set_confidence(estimate.confidence);
  return interval;
}

}  // namespace

v1::Speedup MakeSpeedup(const Workload& workload, Doubles base, Doubles variant) {
  return MakeSpeedup(workload, CompareTimes({base}, {variant}), variant.size());
}

v1::Speedup MakeSpeedup(const Workload& workload, const Comparison& times, size_t samples) {
  const Estimate estimate = EstimateSpeedup(times);
  v1::Speedup speedup;
  *speedup.mutable_workload() = workload;
  speedup.set_speedup(estimate.value);
  *speedup.mutable_interval() = ToInterval(estimate);
  speedup.set_seconds(times.variant.value);
  speedup.set_base_seconds(times.base.value);
  speedup.set_samples(static_cast<uint32_t>(samples));
  return speedup;
}

Comparison CompareSamples(const v1::Samples& base, const v1::Samples& variant) {
  return CompareTimes({base.gpu_seconds(), base.drawn_from()},
                      {variant.gpu_seconds(), variant.drawn_from()});
}

void Append(const v1::Samples& later, v1::Samples& samples) {
  samples.mutable_gpu_seconds()->MergeFrom(later.gpu_seconds());
  samples.mutable_wall_seconds()->MergeFrom(later.wall_seconds());
  for (int p = 0; p < later.phases_size(); ++p) {
    (p < samples.phases_size() ? samples.mutable_phases(p) : samples.add_phases())
        ->MergeFrom(later.phases(p));
  }
  if (later.has_max_error())
    samples.set_max_error(std::max(samples.max_error(), later.max_error()));
  samples.set_memory_bytes(std::max(samples.memory_bytes(), later.memory_bytes()));
  if (later.has_drawn_from()) samples.set_drawn_from(later.drawn_from());
}

void AddDetails(const v1::Samples& base, const v1::Samples& variant, v1::Speedup& speedup) {
  const auto typical = [](const v1::Samples& samples, int p) {
    const bool timed = p < samples.phases_size() && !samples.phases(p).gpu_seconds().empty();
    return timed ? TypicalTime(samples.phases(p).gpu_seconds()) : 0;
  };
  for (int p = 0; p < variant.phases_size(); ++p) {
    v1::PhaseTime& phase = *speedup.add_phases();
    phase.set_name(variant.phases(p).name());
    phase.set_seconds(typical(variant, p));
    phase.set_base_seconds(typical(base, p));
  }
  if (variant.has_max_error()) speedup.set_max_error(variant.max_error());
  speedup.set_memory_bytes(variant.memory_bytes());
}

v1::Speedup MakeBaseSpeedup(const Workload& workload, Doubles base) {
  v1::Speedup speedup = MakeSpeedup(workload, base, base);
  *speedup.mutable_interval() = ToInterval({1, 1, 1, 1});
  return speedup;
}

Estimate ToEstimate(const v1::Speedup& speedup) {
  const v1::Interval& interval = speedup.interval();
  return {speedup.speedup(), interval.low(), interval.high(), interval.confidence()};
}

v1::Result MakeResult(const v1::Variant& variant, const std::vector<v1::Speedup>& speedups,
                      Doubles weights) {
  v1::Result result;
  result.set_variant(variant.name());
  result.set_algorithm(variant.algorithm());
  *result.mutable_params() = variant.params();
  std::vector<Estimate> estimates;
  std::vector<double> values;
  const double total = std::reduce(weights.begin(), weights.end());
  for (const v1::Speedup& speedup : speedups) {
    (*result.add_speedups() = speedup).set_weight(weights[values.size()] / total);
    estimates.push_back(ToEstimate(speedup));
    values.push_back(speedup.speedup());
  }
  if (speedups.empty()) values = {1};
  const Estimate score = speedups.empty() ? Estimate{1, 1, 1, 1} : WeightedMean(estimates, weights);
  result.set_score(score.value);
  *result.mutable_score_interval() = ToInterval(score);
  result.set_min(std::ranges::min(values));
  result.set_max(std::ranges::max(values));
  result.set_mean(std::reduce(values.begin(), values.end()) / static_cast<double>(values.size()));
  return result;
}

v1::Result WithSpeedups(const v1::Result& result, const std::vector<v1::Speedup>& speedups) {
  std::vector<Workload> workloads;
  workloads.reserve(speedups.size());
  for (const v1::Speedup& speedup : speedups) workloads.push_back(speedup.workload());
  v1::Result changed = MakeResult(VariantOf(result), speedups, DefaultWeights(workloads));
  changed.set_policy(result.policy());
  changed.set_origin(result.origin());
  changed.set_confirmed(result.confirmed());
  changed.set_compiler(result.compiler());
  return changed;
}

v1::Answer AnswerOf(const v1::Plan& plan, const v1::Search& search) {
  v1::Answer answer;
  *answer.mutable_problem() = plan.problem();
  *answer.mutable_base() = plan.base();
  for (const v1::Parameter& parameter : plan.space().algorithms(0).parameters()) {
    if (IsReal(parameter)) answer.add_real_parameters(parameter.name());
  }
  *answer.mutable_environment() = search.environment();
  *answer.mutable_result() = search.winner();
  *answer.mutable_bands() = search.bands();
  *answer.mutable_shapes() = search.shapes();
  *answer.mutable_shape_axes() = plan.shape_axes();
  answer.set_constrained(plan.constrained());
  *answer.mutable_notes() = *answer.mutable_warnings() = search.warnings();
  return answer;
}

void SetOrigin(v1::Origin origin, v1::Answer& answer) {
  answer.mutable_environment()->set_origin(origin);
  ChangeEachPlace(answer,
                  [&](const Place& /*place*/, v1::Result& result) { result.set_origin(origin); });
}

v1::Variant VariantOf(const v1::Result& result) {
  v1::Variant variant;
  variant.set_name(result.variant());
  variant.set_algorithm(result.algorithm());
  *variant.mutable_params() = result.params();
  return variant;
}

std::vector<double> Speedups(const v1::Measurement& measurement) {
  std::vector<double> speedups;
  speedups.reserve(measurement.samples_size());
  for (int w = 0; w < measurement.samples_size(); ++w) {
    // The base serves where a variant is not legal.
    const auto& seconds = measurement.samples(w).gpu_seconds();
    speedups.push_back(seconds.empty() ? 1 : measurement.base_seconds(w) / TypicalTime(seconds));
  }
  return speedups;
}

v1::Result ScreenedResult(const v1::Plan& plan, const v1::Measurement& measurement) {
  std::vector<v1::Speedup> speedups;
  for (int w = 0; w < plan.workloads_size(); ++w) {
    // Screening keeps only the base's typical time, which leaves the interval with no confidence.
    const double base = measurement.base_seconds(w);
    if (measurement.samples(w).gpu_seconds().empty()) {
      v1::Speedup& untried = speedups.emplace_back(MakeBaseSpeedup(plan.workloads(w), {&base, 1}));
      untried.clear_samples();
      untried.clear_seconds();
      continue;
    }
    const Doubles seconds = measurement.samples(w).gpu_seconds();
    const double time = TypicalTime(seconds);
    const Estimate median = EstimateMedian(seconds);
    const Comparison times{{base, base, base},
                           {time, std::min(time, median.low), std::max(time, median.high)}};
    speedups.push_back(MakeSpeedup(plan.workloads(w), times, seconds.size()));
    AddDetails({}, measurement.samples(w), speedups.back());
  }
  v1::Result result = MakeResult(measurement.variant(), speedups, plan.weights());
  result.set_policy(measurement.policy());
  result.set_disturbance(measurement.disturbance());
  result.set_compiler(measurement.compiler());
  result.set_draft(measurement.draft());
  return result;
}

v1::Failure MakeFailure(v1::VariantStatus status, std::string_view reason, std::string_view log) {
  v1::Failure failure;
  failure.set_status(status);
  failure.set_reason(Printable(reason, kMaxReasonBytes));
  failure.set_log(Printable(log, kMaxLogBytes));
  return failure;
}

void AddOnce(const std::string& note, google::protobuf::RepeatedPtrField<std::string>& notes) {
  if (std::ranges::count(notes, note) == 0) *notes.Add() = note;
}

v1::Failure InvalidTime() {
  return MakeFailure(v1::VARIANT_STATUS_INVALID_TIME, "a time was zero, negative or not finite");
}

std::string EnumWord(const google::protobuf::EnumValueDescriptor& value) {
  // The prefix is the type's name with an underscore after each word.
  const std::string& type = value.type()->name();
  const auto words = static_cast<size_t>(std::ranges::count_if(type, absl::ascii_isupper));
  return Lower(value.name().substr(type.size() + words));
}

ModelNames ModelsOf(const v1::Job& job) {
  ModelNames models;
  for (const v1::Search& search : job.searches()) models.insert(search.environment().gpu().model());
  return models;
}

const v1::Search* LeadSearch(const v1::Job& job, std::string_view gpu) {
  const ModelNames named = ModelsNamed(gpu, ModelsOf(job));
  const auto rank = [](const v1::Search& search) {
    return std::pair(search.phase() != v1::SEARCH_PHASE_SUPERSEDED, search.evaluated());
  };
  const v1::Search* lead = nullptr;
  for (const v1::Search& search : job.searches()) {
    if (!named.contains(search.environment().gpu().model())) continue;
    if (lead == nullptr || rank(search) > rank(*lead)) lead = &search;
  }
  return lead;
}

}  // namespace warpsweep
