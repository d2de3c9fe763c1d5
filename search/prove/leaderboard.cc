#include "search/prove/leaderboard.h"

#include <algorithm>
#include <numeric>

#include "core/space/steps.h"

namespace warpsweep {
namespace {

constexpr size_t kFinalists = 15;
// This applies where each of several workloads adds its own finalists.
constexpr size_t kScoreFinalists = 3;
constexpr size_t kSafeFinalists = 8;
constexpr size_t kSizeFinalists = 3;
constexpr double kLossPenalty = 2;
constexpr size_t kCutoffPlace = 4;
constexpr double kLeastCutoff = 0.95;  // A variant far behind the base needs no precise time.
// Run-time settings of one kernel are much alike, and would otherwise take every place.
constexpr ptrdiff_t kPlacesPerKernel = 3;

}  // namespace

double SafeMean(const std::vector<double>& speedups, double floor) {
  const double mean =
      std::reduce(speedups.begin(), speedups.end()) / static_cast<double>(speedups.size());
  return mean - kLossPenalty * std::max(0.0, floor - std::ranges::min(speedups));
}

void Leaderboard::Insert(Ranking& ranking, Entry entry) {
  const uint64_t kernel = entry.kernel;
  const auto place = std::ranges::upper_bound(ranking, entry.value, std::greater{}, &Entry::value);
  ranking.insert(place, std::move(entry));
  if (std::ranges::count(ranking, kernel, &Entry::kernel) > kPlacesPerKernel) {
    const auto last = std::ranges::find(ranking.rbegin(), ranking.rend(), kernel, &Entry::kernel);
    ranking.erase(std::next(last).base());
  }
  if (ranking.size() > kFinalists) ranking.pop_back();
}

void Leaderboard::Add(const Observation& observation, uint64_t kernel) {
  if (observation.compile_seconds > 0) compile_seconds_[kernel] = observation.compile_seconds;
  Insert(by_score_, {observation.score, observation.point, kernel});
  const double loss = std::max(0.0, floor_ - std::ranges::min(observation.speedups));
  Insert(by_safe_score_, {observation.score - kLossPenalty * loss, observation.point, kernel});
  by_workload_.resize(observation.speedups.size());
  std::map<uint64_t, std::vector<double>> sized;
  for (size_t w = 0; w < by_workload_.size(); ++w) {
    Insert(by_workload_[w], {observation.speedups[w], observation.point, kernel});
    sized[sizes_.empty() ? w : sizes_[w]].push_back(observation.speedups[w]);
  }
  for (const auto& [size, speedups] : sized) {
    Insert(by_size_[size], {SafeMean(speedups, floor_), observation.point, kernel});
  }
}

void Leaderboard::SetCutoffs(v1::Screen& screen) const {
  const auto cutoff = [](const Ranking& ranking) {
    return std::max(kLeastCutoff,
                    ranking.size() < kCutoffPlace ? 0 : ranking[kCutoffPlace - 1].value);
  };
  screen.set_score_cutoff(cutoff(by_safe_score_));
  screen.clear_speedup_cutoffs();
  for (int w = 0; w < screen.workloads_size(); ++w) {
    screen.add_speedup_cutoffs(by_workload_.empty() ? kLeastCutoff : cutoff(by_workload_[w]));
  }
}

std::vector<const Leaderboard::Entry*> Leaderboard::Places() const {
  std::vector<const Entry*> entries;
  for (size_t place = 0; place < kFinalists; ++place) {
    const auto take = [&](const Ranking& ranking, size_t places) {
      if (place < std::min(places, ranking.size())) entries.push_back(&ranking[place]);
    };
    take(by_score_, by_workload_.size() == 1 ? kFinalists : kScoreFinalists);
    take(by_safe_score_, kSafeFinalists);
    for (const auto& [size, ranking] : by_size_) take(ranking, kSizeFinalists);
  }
  return entries;
}

std::vector<Point> Leaderboard::Finalists() const {
  std::vector<Point> points;
  for (const Entry* entry : Places()) {
    if (std::ranges::count(points, entry->point) == 0) points.push_back(entry->point);
  }
  return points;
}

double Leaderboard::SlowestCompile() const {
  double slowest = 0;
  for (const Entry* entry : Places()) {
    if (const auto known = compile_seconds_.find(entry->kernel); known != compile_seconds_.end())
      slowest = std::max(slowest, known->second);
  }
  return slowest;
}

void AddNeighbours(const Space& space, size_t limit, std::vector<Point>& points) {
  for (const Point& centre : std::vector(points)) {
    for (const Point& near : OneStepFrom(space, centre)) {
      if (points.size() < limit && std::ranges::count(points, near) == 0) points.push_back(near);
    }
  }
}

}  // namespace warpsweep
