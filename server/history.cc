#include "server/history.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "core/result.h"
#include "db/jobs.h"
#include "db/results.h"
#include "db/winners.h"

namespace warpsweep {
namespace {

constexpr size_t kMaxPriors = 6;
constexpr size_t kPriorResults = 2000;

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
    for (const auto& result : db::SampleResults(db, other.id(), other.evaluated(), kPriorResults)) {
      if (auto seen = ToObservation(space, theirs.weights(), result))
        prior.push_back(std::move(*seen));
    }
    if (prior.empty()) continue;
    sources.emplace(name, there.gpu().model());
    priors.push_back(std::move(prior));
  }
  return priors;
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
