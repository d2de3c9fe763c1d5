#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <set>

#include "core/hash.h"
#include "search/choose/strategy.h"
#include "tests/search/landscapes.h"

namespace warpsweep {
namespace {

Observation Worked(const Point& point, double speedup) { return {point, {speedup}, speedup}; }

Observation Arbitrary(const Point& point) {
  uint64_t hash = point.algorithm;
  for (const uint32_t index : point.indexes) hash = Mix(hash, index);
  return Worked(point, 0.5 + static_cast<double>(hash % 1000) / 1000);
}

// Keeps some proposals outstanding, until the budget or the space is used up.
template <typename Measure>
Prior Search(const Domain& domain, const StrategyOptions& options, const Request& request,
             size_t outstanding, size_t budget, Measure measure) {
  const auto strategy = MakeStrategy(domain, options);
  Prior history;
  std::deque<Point> waiting;
  bool used_up = false;
  while (history.size() < budget) {
    while (!used_up && waiting.size() < outstanding) {
      const std::vector<Point> points = strategy->Propose(request);
      EXPECT_LE(points.size(), request.variants);
      used_up = points.empty();
      waiting.insert(waiting.end(), points.begin(), points.end());
    }
    if (waiting.empty()) break;
    strategy->Observe(history.emplace_back(measure(waiting.front())));
    waiting.pop_front();
  }
  return history;
}

Prior Search(const RuggedLandscape& landscape, const StrategyOptions& options, size_t budget,
             size_t outstanding = 1) {
  return Search(landscape.domain(), options, {}, outstanding, budget,
                [&](const Point& point) { return landscape.Truth(point); });
}

double Fraction(const RuggedLandscape& landscape, const Prior& history) {
  return std::ranges::max(history, {}, &Observation::score).score / landscape.optimum();
}

std::vector<Point> Points(const Prior& history) {
  std::vector<Point> points;
  for (const Observation& observation : history) points.push_back(observation.point);
  return points;
}

// The number of different legal variants, which must be all that there are in the history.
size_t CountOnce(const Domain& domain, const Prior& history) {
  std::set<uint64_t> policies;
  for (const Observation& observation : history) {
    const auto identity = domain.Identify(observation.point);
    EXPECT_TRUE(identity && policies.insert(identity->policy).second);
  }
  return policies.size();
}

// A third of the kernels are illegal, the rest come in equal pairs, and the first pair ignores
// its run-time parameter.
std::optional<Identity> Paired(const Space& space, const Point& point) {
  const uint32_t pair = point.indexes[0] / 2;
  if (pair % 3 == 2) return std::nullopt;
  const uint64_t kernel = Mix(point.algorithm, pair);
  const bool runtime = space.algorithms()[point.algorithm].parameters[1].runtime;
  const uint64_t policy = Mix(kernel, runtime && pair == 0 ? 0 : point.indexes[1]);
  return Identity{policy, runtime ? kernel : policy};
}

TEST(Auto, UsesUpTheSmallestSpaces) {
  for (const bool runtime : {false, true}) {
    for (const char* range : {"1", "1,2", "a,b,c", "false,true,7"}) {
      const Domain domain(Space({{.parameters = {Range("x", range, runtime)}}}));
      EXPECT_EQ(CountOnce(domain, Search(domain, {}, {}, 1, 99, Arbitrary)), domain.space().size());
    }
  }
}

TEST(Auto, VisitsEveryDistinctLegalVariantOnce) {
  const Domain domain(Space({{"a", {Range("ipt", "1:48"), Range("ns", "0:20", true)}},
                             {"b", {Range("ipt", "1:24"), Range("tpb", "1:9")}}}),
                      Paired);
  for (const Request& request : {Request{1, 1}, Request{16, 2}, Request{500, 500}}) {
    for (const size_t outstanding : {1, 40, 1000}) {
      const Prior history = Search(domain, {}, request, outstanding, 9999, Arbitrary);
      EXPECT_EQ(CountOnce(domain, history), domain.CountDistinct());
    }
  }
}

TEST(Auto, UsesUpASpaceInWhichEverythingFails) {
  const Domain domain(Space({{.parameters = {Range("x", "1:8"), Range("y", "1:8")}}}));
  const auto fail = [](const Point& point) { return Observation{point}; };
  EXPECT_EQ(CountOnce(domain, Search(domain, {}, {}, 4, 99, fail)), 64);
}

TEST(Auto, FindsTheFewLegalPointsOfALargeSpace) {
  const Domain domain(Space({{.parameters = {Range("x", "1:200"), Range("y", "1:200")}}}),
                      [](const Space&, const Point& point) -> std::optional<Identity> {
                        const uint64_t hash = Mix(point.indexes[0], point.indexes[1]);
                        if (hash % 2000 != 0) return std::nullopt;
                        return Identity{hash, hash};
                      });
  EXPECT_EQ(CountOnce(domain, Search(domain, {}, {}, 1, 999, Arbitrary)), domain.CountDistinct());
}

TEST(Auto, ReachesListedPointsOfAKernelThatFailed) {
  Algorithm algorithm{.parameters = {Range("ipt", "1:3"), Range("ns", "0:19", true)}};
  for (uint32_t i = 0; i < 60; i += 2) algorithm.listed.push_back({i / 20, i % 20});
  const Domain domain(Space({algorithm}));
  const auto measure = [](const Point& point) {
    return point.indexes[0] == 1 ? Observation{point} : Arbitrary(point);
  };
  EXPECT_EQ(CountOnce(domain, Search(domain, {}, {}, 1, 99, measure)), 30);
}

TEST(Auto, KeepsTheGpuBusyOnlyWithKernelsThatWork) {
  const Domain domain(Space({{.parameters = {Range("ipt", "1:10"), Range("ns", "0:9999", true)}}}));
  const auto strategy = MakeStrategy(domain, {});
  const std::vector<Point> first = strategy->Propose({3, 3});
  ASSERT_EQ(first.size(), 3);
  EXPECT_THAT(strategy->Propose({8, 0}), testing::IsEmpty());
  strategy->Observe({first[0]});
  strategy->Observe(Worked(first[1], 1));
  const std::vector<Point> more = strategy->Propose({8, 0});
  EXPECT_EQ(more.size(), 8);
  for (const Point& point : more) EXPECT_EQ(point.indexes[0], first[1].indexes[0]);
}

TEST(Auto, TunesSettingsThoughNewKernelsAreAlwaysAllowed) {
  const Domain domain(Space({{.parameters = {Range("ipt", "1:999"), Range("ns", "0:999", true)}}}));
  std::set<uint32_t> kernels;
  for (const Point& point : Points(Search(domain, {}, {}, 1, 100, Arbitrary))) {
    kernels.insert(point.indexes[0]);
  }
  EXPECT_NEAR(static_cast<double>(kernels.size()), 50, 15);
}

TEST(Auto, ResumesFromWhatAnEarlierRunObserved) {
  const RuggedLandscape landscape(1);
  Prior history = Search(landscape, {}, 60);
  const auto resumed = MakeStrategy(landscape.domain(), {});
  for (const Observation& observation : history) resumed->Observe(observation);
  for (const Point& point : resumed->Propose({20, 20})) history.push_back({point});
  EXPECT_EQ(CountOnce(landscape.domain(), history), 80);
}

TEST(Auto, RepeatsWithItsSeed) {
  const RuggedLandscape landscape(2);
  const std::vector<Point> points = Points(Search(landscape, {.seed = 5}, 40, 4));
  EXPECT_EQ(Points(Search(landscape, {.seed = 5}, 40, 4)), points);
  EXPECT_NE(Points(Search(landscape, {.seed = 6}, 40, 4)), points);
}

constexpr uint64_t kSeeds = 8;

TEST(Auto, BeatsRandomSearchOnRuggedLandscapes) {
  double serial = 0;
  double parallel = 0;
  double random = 0;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    const RuggedLandscape landscape(seed);
    serial += Fraction(landscape, Search(landscape, {.seed = seed}, 70));
    parallel += Fraction(landscape, Search(landscape, {.seed = seed}, 100, 16));
    random += Fraction(landscape, Search(landscape, {v1::STRATEGY_RANDOM, seed}, 100));
  }
  EXPECT_GT(serial / kSeeds, 0.93);
  EXPECT_GT(parallel / kSeeds, 0.93);
  EXPECT_LT(random / kSeeds, 0.88);
}

TEST(Auto, StartsWarmFromOtherGpus) {
  double warm = 0;
  double cold = 0;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    const RuggedLandscape landscape(seed);
    StrategyOptions options{.seed = seed};
    cold += Fraction(landscape, Search(landscape, options, 15));
    for (const uint64_t gpu : {1, 2}) {
      options.priors.push_back(Search(RuggedLandscape(seed, gpu), {.seed = gpu}, 60));
    }
    warm += Fraction(landscape, Search(landscape, options, 15));
  }
  EXPECT_GT(warm / kSeeds, cold / kSeeds + 0.05);
}

TEST(Auto, IsNotTrappedByPriorsThatHideTheBestRegion) {
  double fraction = 0;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    const RuggedLandscape landscape(seed);
    Prior prior = Search(landscape, {v1::STRATEGY_RANDOM, seed + 100}, 2000);
    for (Observation& observation : prior) {
      if (observation.score > 0.7 * landscape.optimum()) observation = {observation.point};
    }
    fraction +=
        Fraction(landscape, Search(landscape, {.seed = seed, .priors = {prior, prior}}, 100));
  }
  EXPECT_GT(fraction / kSeeds, 0.93);
}

TEST(Auto, TriesWhatWonAnyWorkloadOfAPriorFirst) {
  const Domain domain(Space({{.parameters = {Range("x", "1:999"), Range("ns", "0:999", true)}}}));
  Prior prior{{{0, {500, 77}}, {0.2, 1.5}, 0.85}};
  for (uint32_t x = 0; x < 20; ++x) prior.push_back({{0, {x, x}}, {1, 1}, 1});
  const auto strategy = MakeStrategy(domain, {.priors = {{}, prior}});
  EXPECT_THAT(strategy->Propose({10, 10}), testing::Contains(prior[0].point));
}

TEST(Auto, FindsBothTheBestScoreAndTheSpecialistOfOneWorkload) {
  constexpr uint64_t kFleets = 4;
  double score = 0;
  double last_speedup = 0;
  for (uint64_t seed = 0; seed < kFleets; ++seed) {
    const ScanLandscape landscape(seed);
    const FleetOutcome outcome =
        RunFleet(landscape, *MakeStrategy(landscape.domain(), {.seed = seed}), 50);
    EXPECT_EQ(outcome.broken_promises, 0);
    EXPECT_GT(outcome.observations, 10'000);
    EXPECT_THAT(outcome.kernels, testing::Each(testing::Gt(80)));
    score += outcome.score / kFleets;
    last_speedup += outcome.last_speedup / kFleets;
  }
  EXPECT_GT(score, 1.05);
  EXPECT_GT(last_speedup, 1.22);
}

TEST(AutoStrategyCosts, AmongEqualsTheCheapKernelsComeFirst) {
  const Domain domain(Space({{.parameters = {{"a", ParseRange("a", "1:30")},
                                             {"b", ParseRange("b", "1:30")},
                                             {"slow", ParseRange("slow", "0:1")}}}}));
  const auto slow_ones = [&](double slow_seconds) {
    ptrdiff_t count = 0;
    for (uint64_t seed = 0; seed < 4; ++seed) {
      const Prior history = Search(domain, {.seed = seed}, {}, 1, 50, [&](const Point& point) {
        Observation seen = Arbitrary({0, {point.indexes[0], point.indexes[1]}});
        seen.point = point;
        seen.compile_seconds = point.indexes[2] == 1 ? slow_seconds : 1;
        return seen;
      });
      count += std::count_if(history.begin() + 10, history.end(),
                             [](auto& seen) { return seen.point.indexes[2] == 1; });
    }
    return count;
  };
  EXPECT_LT(4 * slow_ones(10), 3 * slow_ones(1));
}

}  // namespace
}  // namespace warpsweep
