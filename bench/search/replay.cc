#include "bench/search/replay.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <numeric>

#include "core/error.h"
#include "core/results/recording.h"
#include "core/results/result.h"
#include "search/prove/confirmation.h"

namespace warpsweep {
namespace {

constexpr size_t kFreshSamples = 31;  // As in the shortlist of a confirmation.

using Samples = std::vector<double>;

double Mean(const Samples& samples) {
  return std::reduce(samples.begin(), samples.end()) / static_cast<double>(samples.size());
}

double Draw(const Samples& samples, Random& random) {
  return samples[random.Below(samples.size())];
}

double Screen(const Samples& samples, const Baseline& base, const Leaderboard& leaders,
              Random& random) {
  v1::Screen screen;
  screen.add_workloads();
  screen.add_weights(1);
  leaders.SetCutoffs(screen);
  v1::Measurement measurement;
  measurement.add_base_seconds(base.seconds);
  v1::Samples& taken = *measurement.add_samples();
  while (const int wanted = SamplesWanted(screen, {base}, measurement)[0]) {
    for (int i = 0; i < wanted; ++i) taken.add_gpu_seconds(Draw(samples, random));
  }
  return Speedups(measurement)[0];
}

// The recorded mean of the finalist that does best on fresh samples. Infinite if none worked.
double ReturnedSeconds(const Leaderboard& leaders, const std::map<Point, Samples>& recorded,
                       Random& random) {
  double least = std::numeric_limits<double>::infinity();
  double returned = least;
  for (const Point& finalist : leaders.Finalists()) {
    const Samples& samples = recorded.at(finalist);
    Samples fresh(kFreshSamples);
    for (double& sample : fresh) sample = Draw(samples, random);
    if (const double median = Median(fresh); median < least) {
      least = median;
      returned = Mean(samples);
    }
  }
  return returned;
}

}  // namespace

Replay::Replay(const v1::Recording& recording)
    : kernel_(recording.problem().kernel()),
      domain_(Space(Coverage(recording).space())),
      base_(MakeBaseline(recording.base().samples(0).gpu_seconds())),
      optimum_seconds_(std::numeric_limits<double>::infinity()) {
  if (recording.workloads_size() != 1) throw BadInput("a recording must have one workload");
  for (size_t number = 0; const v1::RecordedVariant& row : recording.rows()) {
    const auto point = space().Find(row.variant());
    ++number;
    if (!point) continue;
    rows_[*point] = number - 1;
    Samples& samples = samples_[*point];
    if (row.has_failure()) continue;
    samples = ToVector(row.samples(0).gpu_seconds());
    optimum_seconds_ = std::min(optimum_seconds_, Mean(samples));
  }
}

Observation Replay::Observe(Point point, Leaderboard& leaders, Random& random) const {
  Observation observation{std::move(point)};
  if (const Samples& samples = samples_.at(observation.point); !samples.empty()) {
    observation.score = Screen(samples, base_, leaders, random);
    observation.speedups = {observation.score};
    leaders.Add(observation, rows_.at(observation.point));
  }
  return observation;
}

std::vector<size_t> Replay::Trace(uint64_t seed, const std::vector<Cost>& costs,
                                  double seconds) const {
  const auto strategy = MakeStrategy(domain_, {.seed = seed});
  Random random(Mix(seed, 1));
  Leaderboard leaders(kDefaultRegressionLimit);
  std::vector<size_t> rows;
  while (seconds > 0) {
    const size_t batch = std::max<size_t>(1, rows.size() / 100);
    const std::vector<Point> points =
        strategy->Propose({.variants = batch, .new_kernels = batch, .seconds = seconds});
    if (points.empty()) break;
    for (const Point& point : points) {
      const Cost& cost = costs.at(rows.emplace_back(rows_.at(point)));
      Observation observation = Observe(point, leaders, random);
      observation.compile_seconds = cost.compile_seconds;
      strategy->Observe(observation);
      seconds -= cost.seconds;
    }
  }
  return rows;
}

Replay::Outcome Replay::Run(const StrategyOptions& options, const std::vector<size_t>& budgets,
                            size_t outstanding) const {
  const auto strategy = MakeStrategy(domain_, options);
  Random random(Mix(options.seed, 1));
  Outcome outcome;
  Prior& history = outcome.history;
  std::deque<Point> waiting;
  Leaderboard leaders(kDefaultRegressionLimit);
  for (const size_t budget : budgets) {
    while (history.size() < budget) {
      while (waiting.size() < outstanding) {
        const size_t batch = std::max<size_t>(1, history.size() / 100);
        const std::vector<Point> points = strategy->Propose({batch, batch});
        if (points.empty()) break;
        waiting.insert(waiting.end(), points.begin(), points.end());
      }
      if (waiting.empty()) break;
      strategy->Observe(history.emplace_back(Observe(std::move(waiting.front()), leaders, random)));
      waiting.pop_front();
    }
    outcome.fractions.push_back(optimum_seconds_ / ReturnedSeconds(leaders, samples_, random));
  }
  return outcome;
}

Prior Replay::Translate(const Replay& other, const Prior& history) const {
  Prior prior;
  for (const Observation& observation : history) {
    if (const auto point = space().Find(other.space().ToVariant(observation.point))) {
      prior.push_back({*point, observation.speedups, observation.score});
    }
  }
  return prior;
}

Prior Replay::Mislead(Prior prior) const {
  std::vector<std::pair<double, Point>> fastest;
  for (const auto& [point, samples] : samples_) {
    if (!samples.empty()) fastest.emplace_back(Mean(samples), point);
  }
  std::ranges::sort(fastest);
  fastest.resize((fastest.size() + 99) / 100);
  for (Observation& observation : prior) {
    const auto same = [&](const auto& entry) { return entry.second == observation.point; };
    if (std::ranges::any_of(fastest, same)) observation = {observation.point};
  }
  return prior;
}

}  // namespace warpsweep
