#include "server/searches/priors.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "core/results/result.h"
#include "core/toolchain.h"
#include "db/jobs.h"
#include "db/results.h"
#include "server/winners/answers.h"

namespace warpsweep {
namespace {

constexpr size_t kMaxPriors = 6;
constexpr size_t kPriorResults = 2000;
constexpr uint64_t kMaxInherited = 50'000;  // Only a space too large to cover has more.

// These are too few for a model, which their made-up scores would mislead.
constexpr size_t kMaxSeeds = 7;

// Makes a prior of the winners that have no search behind them, because they are shipped or
// imported. Each stands as the winner of one workload.
Prior Seeds(db::Connection& db, const v1::Environment& here, const SearchSetup& setup,
            const Space& space) {
  std::vector<v1::Answer> answers = ApplicableAnswers(db, setup.plan->problem());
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
    for (const v1::ShapeWinner& shape : answer.shapes()) results.push_back(&shape.result());
    for (const v1::Result* result : results) {
      const auto point = space.Find(setup.tunable->Complete(VariantOf(*result)));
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

std::vector<Prior> LoadPriors(db::Connection& db, const SearchSetup& setup,
                              const v1::Search& search, const Space& space) {
  const v1::Plan& plan = *setup.plan;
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
  if (Prior seeds = Seeds(db, here, setup, space); !seeds.empty())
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
      if (result.draft()) continue;
      *result.mutable_variant() = setup.tunable->Complete(result.variant());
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
      if (!SameSetting(search.environment(), environment, job.spec().problem())) continue;
      db::ForEachResult(db, search.id(), visit);
      count += search.evaluated();
    }
    id = earlier.continues_job_id();
  }
}

}  // namespace warpsweep
