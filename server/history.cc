#include "server/history.h"

#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>

#include "core/error.h"
#include "core/result.h"
#include "db/jobs.h"
#include "db/results.h"
#include "db/winners.h"
#include "kernels/registry.h"
#include "server/answers.h"
#include "server/plan.h"

namespace warpsweep {
namespace {

constexpr size_t kMaxPriors = 6;
constexpr size_t kPriorResults = 2000;
constexpr uint64_t kMaxInherited = 50'000;  // Only a space too large to cover has more.

constexpr size_t kMaxSeeds = 7;  // Too few for a model, which their made-up scores would mislead.

// A variant without an optional parameter is the same as one with 0.
v1::Variant WithOptional(const v1::Plan& plan, v1::Variant variant) {
  const Family* family = FindFamily(plan.problem());
  if (family == nullptr) return variant;
  for (const AlgorithmInfo& algorithm : family->info().algorithms) {
    for (const ParameterInfo& parameter : algorithm.parameters) {
      if (parameter.optional)
        variant.mutable_params()->mutable_fields()->insert({parameter.name, ToProto(0.0)});
    }
  }
  return variant;
}

// Winners with no search behind them, shipped or imported, as the winners of one workload each.
Prior Seeds(db::Connection& db, const v1::Environment& here, const v1::Plan& plan,
            const Space& space) {
  std::vector<v1::Answer> answers = ApplicableAnswers(db, plan.problem());
  std::ranges::stable_partition(answers, [&](const v1::Answer& answer) {
    return answer.environment().gpu().arch() == here.gpu().arch();
  });
  Prior seeds;
  for (const v1::Answer& answer : answers) {
    // A replay's result must not change with what a release ships.
    const bool shipped = answer.environment().origin() == v1::ORIGIN_SHIPPED;
    if (answer.job_id() != 0 && !shipped) continue;
    if (shipped && here.origin() == v1::ORIGIN_REPLAYED) continue;
    std::vector<const v1::Result*> results{&answer.result()};
    for (const v1::Band& band : answer.bands()) results.insert(results.begin() + 1, &band.result());
    for (const v1::Result* result : results) {
      const auto point = space.Find(WithOptional(plan, VariantOf(*result)));
      if (!point || seeds.size() == kMaxSeeds ||
          std::ranges::count(seeds, *point, &Observation::point) > 0)
        continue;
      std::vector<double> speedups(kMaxSeeds, 1);
      speedups[seeds.size()] = 2;
      seeds.push_back({*point, speedups, 1});
    }
  }
  return seeds;
}

// On those of the plan's workloads that lie from `low` to `high`.
v1::Result OnPlan(v1::Result result, const v1::Plan& plan, uint64_t low = 0,
                  uint64_t high = UINT64_MAX) {
  result.clear_speedups();
  for (int w = 0; w < plan.workloads_size(); ++w) {
    if (Elements(plan.workloads(w)) < low || Elements(plan.workloads(w)) > high) continue;
    v1::Speedup& speedup = *result.add_speedups();
    *speedup.mutable_workload() = plan.workloads(w);
    speedup.set_weight(std::max(plan.weights(w), 1e-12));  // A band may hold only weights of 0.
  }
  return result;
}

// The figures that `published` has on the workloads of `asked`, with its weights, if it has all.
std::optional<v1::Result> PartOn(const v1::Result& published, const v1::Result& asked) {
  std::vector<v1::Speedup> speedups;
  std::vector<double> weights;
  for (const v1::Speedup& wanted : asked.speedups()) {
    const auto found = std::ranges::find(published.speedups(), WorkloadName(wanted.workload()),
                                         [](auto& each) { return WorkloadName(each.workload()); });
    if (found == published.speedups().end()) return std::nullopt;
    speedups.push_back(*found);
    weights.push_back(wanted.weight());
  }
  v1::Result part = MakeResult(VariantOf(published), speedups, weights);
  part.set_policy(published.policy());
  part.set_origin(published.origin());
  return part;
}

}  // namespace

std::optional<Observation> ToObservation(const Space& space, Doubles weights,
                                         const v1::Measurement& measurement) {
  const std::optional<Point> point = space.Find(measurement.variant());
  if (!point) return std::nullopt;
  Observation observation{.point = *point, .compile_seconds = measurement.compile_seconds()};
  if (!measurement.has_failure()) {
    observation.speedups = Speedups(measurement);
    observation.score = WeightedMean(observation.speedups, weights);
  }
  return observation;
}

std::vector<Prior> LoadPriors(db::Connection& db, const v1::Search& search, const v1::Plan& plan,
                              const Space& space) {
  const v1::Environment& here = search.environment();
  const std::string problem = ProblemName(plan.problem());
  std::vector<db::Relative> relatives = db::RelatedSearches(db, plan);
  std::ranges::stable_sort(relatives, std::greater{}, [&](const db::Relative& relative) {
    const v1::Gpu& gpu = relative.search.environment().gpu();
    return std::tuple(relative.problem == problem, gpu.model() == here.gpu().model(),
                      gpu.arch() == here.gpu().arch(),
                      std::min(relative.search.evaluated(), 200UL));
  });
  std::vector<Prior> priors;
  if (Prior seeds = Seeds(db, here, plan, space); !seeds.empty())
    priors.push_back(std::move(seeds));
  std::set<std::tuple<std::string, std::string>> sources;
  for (const auto& [name, other] : relatives) {
    const v1::Environment& there = other.environment();
    // An earlier replay of the same recording would make the same seed give another result.
    const bool same_replay = there.origin() == v1::ORIGIN_REPLAYED &&
                             there.recording_sha256() == here.recording_sha256();
    if (priors.size() == kMaxPriors) break;
    if (other.id() == search.id() || same_replay || sources.contains({name, there.gpu().model()})) {
      continue;
    }
    const v1::Plan theirs = db::LoadPlan(db, other.id());
    Prior prior;
    for (auto& result : db::SampleResults(db, other.id(), other.evaluated(), kPriorResults)) {
      *result.mutable_variant() = WithOptional(plan, result.variant());
      if (auto seen = ToObservation(space, theirs.weights(), result))
        prior.push_back(std::move(*seen));
    }
    if (prior.empty()) continue;
    sources.emplace(name, there.gpu().model());
    priors.push_back(std::move(prior));
  }
  return priors;
}

void ForEachInherited(db::Connection& db, const v1::Job& job, const v1::Environment& environment,
                      const std::function<void(const v1::Measurement&)>& visit) {
  uint64_t count = 0;
  for (uint64_t id = job.continues_job_id(); id != 0 && count < kMaxInherited;) {
    const v1::Job earlier = db::LoadJob(db, id);
    for (const v1::Search& search : earlier.searches()) {
      if (!SameSetting(search.environment(), environment)) continue;
      db::ForEachResult(db, search.id(), visit);
      count += search.evaluated();
    }
    id = earlier.continues_job_id();
  }
}

std::optional<v1::Answer> AnswerFor(db::Connection& db, const v1::Problem& problem,
                                    const v1::Environment& environment) {
  std::vector<v1::Answer> answers = ApplicableAnswers(db, problem);
  std::erase_if(answers, [&](const v1::Answer& answer) {
    const v1::Environment& there = answer.environment();
    // A replay stands in for its card, whichever recording of it that was.
    const bool of_this_card =
        there.recording_sha256() == environment.recording_sha256() ||
        (there.origin() == v1::ORIGIN_REPLAYED && there.gpu().model() == environment.gpu().model());
    return there.gpu().arch() != environment.gpu().arch() ||
           (environment.origin() == v1::ORIGIN_REPLAYED && !of_this_card);
  });
  std::ranges::stable_partition(answers, [&](const v1::Answer& answer) {
    return answer.environment().gpu().model() == environment.gpu().model();
  });
  return answers.empty() ? std::nullopt : std::optional(answers.front());
}

std::vector<Verification::Subject> LoadSubjects(db::Connection& db, const v1::JobSpec& spec,
                                                const v1::Plan& plan,
                                                const std::vector<v1::Variant>& named,
                                                const v1::Environment& environment) {
  const Family* family = FindFamily(plan.problem());
  std::vector<Verification::Subject> subjects;
  for (const v1::Variant& variant : named) {
    v1::Result& result =
        subjects.emplace_back(Verification::Subject{OnPlan(MakeResult(variant, {}, {}), plan)})
            .result;
    if (environment.origin() != v1::ORIGIN_MEASURED || family == nullptr) continue;
    result.set_policy(family->Resolve(plan.problem(), variant).value_or(Policy()).text);
  }
  if (!subjects.empty()) return subjects;

  const std::optional<v1::Answer> answer = AnswerFor(db, plan.problem(), environment);
  if (!answer) {
    throw Failed("{} has no winner to verify on {}; tune it first, or name variants",
                 ProblemName(plan.problem()), environment.gpu().model());
  }
  // Only a replay can have another base for the same problem.
  if (!answer->base().params().fields().empty() &&
      !google::protobuf::util::MessageDifferencer::Equals(answer->base().params(),
                                                          plan.base().params())) {
    throw Failed("job {} measured the winner against another base; give its --base, or tune again",
                 answer->job_id());
  }
  // A winner is measured where it was proven, unless the job has workloads of its own.
  const bool own = !spec.sizes().empty() || !spec.axes().empty();
  const auto add = [&](const v1::Result& result, uint64_t low, uint64_t high) {
    const v1::Result asked = own || result.speedups().empty()
                                 ? OnPlan(result, plan, low, high == 0 ? UINT64_MAX : high)
                                 : result;
    if (result.variant() == kBase || asked.speedups().empty()) return;
    // A winner need not have gained on each of its workloads.
    const std::optional<v1::Result> part = own ? PartOn(result, asked) : std::nullopt;
    subjects.push_back(
        {asked, part.value_or(result), low, high, !part || part->score_interval().low() > 1});
  };
  add(answer->result(), 0, 0);
  for (const v1::Band& band : answer->bands())
    add(band.result(), band.min_elements(), band.max_elements());
  return subjects;
}

v1::Confirm ProfileLease(db::Connection& db, const v1::Plan& plan, std::vector<v1::Variant> named,
                         const v1::Environment& environment) {
  const Workload workload = std::ranges::max(plan.workloads() | std::views::reverse, {}, Elements);
  if (auto answer = AnswerFor(db, plan.problem(), environment); answer && named.empty()) {
    if (Elements(workload) != 0) NarrowToSize(db, Elements(workload), *answer);
    if (answer->result().variant() != kBase) named.push_back(VariantOf(answer->result()));
  }
  Heats heats;
  heats.Add(workload, 0);
  for (const v1::Variant& variant : named) heats.Add(workload, 0, variant);
  v1::Confirm confirm = heats.Lease().value_or(v1::Confirm());
  confirm.set_profile(true);
  return confirm;
}

void AddIncumbents(db::Connection& db, const v1::Environment& environment, const v1::Plan* coverage,
                   Confirmation::Setup& setup) {
  const auto recorded =
      coverage != nullptr ? std::optional<Space>(coverage->space()) : std::nullopt;
  const auto can_run = [&](const v1::Result& result) {
    return result.variant() != kBase && (!recorded || recorded->Find(VariantOf(result)));
  };
  const db::WinnerKey key = db::KeyOf(setup.plan.problem(), environment);
  if (const auto winner = db::FindWinner(db, key, setup.plan);
      winner && can_run(winner->result())) {
    setup.incumbent = winner->result();
  }
  for (const v1::Answer& answer : db::Bands(db, key)) {
    if (can_run(answer.bands(0).result())) setup.incumbent_bands.push_back(answer.bands(0));
  }
}

}  // namespace warpsweep
