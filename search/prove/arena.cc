#include "search/prove/arena.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "core/space/space.h"
#include "search/prove/fewest.h"
#include "search/prove/leaderboard.h"

namespace warpsweep {
namespace {

constexpr size_t kChallengers = 3;
constexpr double kTableTolerance = 0.01;

std::vector<Workload> OfShape(const v1::Plan& plan, const std::optional<Shape>& shape) {
  std::vector<Workload> workloads = ToVector(plan.workloads());
  if (shape)
    std::erase_if(workloads, [&](const Workload& each) { return !HasShape(each, *shape); });
  return workloads;
}

// Repeats the workloads at every size of the ladder between theirs. A band speaks for all settings
// of the other axes, so there is no ladder unless they all have the same sizes.
std::vector<Workload> OnLadder(const std::vector<Workload>& asked,
                               const std::vector<uint64_t>& ladder) {
  const std::vector<uint64_t> given = Sizes(asked);
  const auto [least, most] = std::ranges::minmax(given);
  if (least == 0) return {};
  std::set<uint64_t> sizes(given.begin(), given.end());
  std::map<std::string, Workload> settings;
  for (const Workload& workload : asked) settings[WorkloadName(WithSize(workload, 1))] = workload;
  if (settings.size() * sizes.size() != asked.size()) return {};
  for (const uint64_t size : ladder) {
    if (least < size && size < most) sizes.insert(size);
  }
  std::vector<Workload> workloads;
  for (const uint64_t size : sizes) {
    for (const auto& [name, setting] : settings) workloads.push_back(WithSize(setting, size));
  }
  return workloads;
}

// Holds how a variant did on some workloads of the shortlist.
struct Showing {
  std::string variant;
  double score = 0;
  double min = 0;
  double worth = 0;    // This is the mean speedup, less a penalty for losing.
  bool loses = false;  // It lost under one of the audit's conditions.
};

class Ranker {
 public:
  Ranker(const Trial& shortlist, const std::vector<std::string>& variants,
         const std::vector<std::string>& conditions, double floor)
      : shortlist_(shortlist), variants_(variants), conditions_(conditions), floor_(floor) {}

  // Returns the variants that ran on all the workloads, by falling score. Without weights, the
  // workloads count equally.
  std::vector<Showing> Rank(const std::vector<Workload>& workloads,
                            std::vector<double> weights = {}) const {
    weights.resize(workloads.size(), 1);
    std::vector<Showing> ranked;
    for (const std::string& variant : variants_) {
      std::vector<double> speedups;
      for (const Workload& workload : workloads) {
        const std::string name = WorkloadName(workload);
        if (shortlist_.Count(variant, name) > 0)
          speedups.push_back(shortlist_.Against(variant, kBase, name).value);
      }
      if (speedups.size() < workloads.size()) continue;
      ranked.push_back({variant, WeightedMean(speedups, weights), std::ranges::min(speedups),
                        SafeMean(speedups, floor_),
                        LosesUnder(conditions_, shortlist_, variant, workloads, floor_)});
    }
    std::ranges::stable_sort(ranked, std::greater{}, &Showing::score);
    return ranked;
  }

  // Returns the variants that look like winners, and are within 1% of the best of those.
  std::vector<std::string> NearlyBest(std::vector<Showing> ranked) const {
    std::erase_if(ranked, [&](const Showing& each) {
      return each.loses || each.min < floor_ || each.score <= 1 + kLeastGain;
    });
    std::vector<std::string> names;
    for (const Showing& each : ranked) {
      if (each.score >= ranked.front().score * (1 - kTableTolerance)) names.push_back(each.variant);
    }
    return names;
  }

 private:
  const Trial& shortlist_;
  const std::vector<std::string>& variants_;
  const std::vector<std::string>& conditions_;
  double floor_;
};

void AddChallenger(const std::string& variant, Contest& contest) {
  if (std::ranges::count(contest.challengers, variant) == 0) contest.challengers.push_back(variant);
}

void ChooseForWhole(const Ranker& ranker, Arena& arena) {
  Contest& overall = arena.overall;
  const std::vector<Showing> ranked = ranker.Rank(arena.asked, overall.weights);
  // Variants whose figures say that they would pass go before variants that only might.
  for (const double slack : {0.0, kLeastGain}) {
    for (const Showing& each : ranked) {
      if (overall.challengers.size() < kChallengers && !each.loses &&
          each.score > 1 + kLeastGain - slack && each.min >= overall.floor - slack)
        AddChallenger(each.variant, overall);
    }
  }
  if (!overall.challengers.empty()) arena.band_candidates.insert(overall.challengers.front());
  for (const std::vector<Workload>& sized : arena.BySize()) {
    std::vector<Showing> there = ranker.Rank(sized);
    std::ranges::stable_sort(there, std::greater{}, &Showing::worth);
    // A variant that loses under a condition here may still hold at the sizes nearby.
    for (const auto best : {there.begin(), std::ranges::find(there, false, &Showing::loses)}) {
      if (best != there.end() && best->worth > 1 + kLeastGain)
        arena.band_candidates.insert(best->variant);
    }
  }
}

void ChooseForShapes(const Ranker& ranker, std::span<Arena> arenas) {
  // Each arena has a list for all its sizes together, followed by a list for each size.
  std::vector<std::vector<std::string>> lists;
  for (const Arena& arena : arenas) {
    lists.push_back(ranker.NearlyBest(ranker.Rank(arena.asked, arena.overall.weights)));
    for (const std::vector<Workload>& sized : arena.BySize())
      lists.push_back(ranker.NearlyBest(ranker.Rank(sized)));
  }
  const std::set<std::string> table = FewestCovering(lists);
  const auto in_table = [&](const std::string& variant) { return table.contains(variant); };
  auto list = lists.begin();
  for (Arena& arena : arenas) {
    // The shape's very best stands by, in case the table's variant is not proven.
    if (!list->empty()) AddChallenger(*std::ranges::find_if(*list, in_table), arena.overall);
    if (!list->empty()) AddChallenger(list->front(), arena.overall);
    for (const auto end = list + 1 + std::ssize(arena.BySize()); list != end; ++list) {
      if (!list->empty()) arena.band_candidates.insert(*std::ranges::find_if(*list, in_table));
    }
  }
}

}  // namespace

Arena::Arena(const v1::Plan& plan, std::optional<Shape> of_shape,
             const std::vector<uint64_t>& sizes, const v1::ShapeWinner& published, double floor)
    : shape(std::move(of_shape)),
      asked(OfShape(plan, shape)),
      ladder(OnLadder(asked, sizes)),
      overall{.incumbent = published.has_result() ? published.result().variant() : kBase,
              .floor = floor},
      banding(ladder, ToVector(published.bands()), floor),
      band_candidates(banding.Incumbents()) {
  for (int w = 0; w < plan.workloads_size(); ++w) {
    if (shape && !HasShape(plan.workloads(w), *shape)) continue;
    overall.workloads.push_back(WorkloadName(plan.workloads(w)));
    // A shape whose weight in the job's score is 0 still gets its winner.
    overall.weights.push_back(shape ? std::max(plan.weights(w), 1e-12) : plan.weights(w));
  }
}

std::vector<std::vector<Workload>> Arena::BySize() const {
  std::map<uint64_t, std::vector<Workload>> by_size;
  for (const Workload& workload : asked) by_size[Elements(workload)].push_back(workload);
  std::vector<std::vector<Workload>> groups;
  for (auto& [size, workloads] : by_size) {
    if (!ladder.empty()) groups.push_back(std::move(workloads));
  }
  return groups;
}

void ChooseEntrants(const Trial& shortlist, const std::vector<std::string>& variants,
                    const std::vector<std::string>& conditions, std::vector<Arena>& arenas) {
  const Ranker ranker(shortlist, variants, conditions, arenas.front().overall.floor);
  ChooseForWhole(ranker, arenas.front());
  ChooseForShapes(ranker, std::span(arenas).subspan(1));
}

void AppendCut(const Banding::Choice& band, const std::vector<Audit::Span>& spans,
               const std::map<std::string, Workload>& workloads,
               const std::function<bool(const Banding::Choice&)>& stands,
               std::vector<Banding::Choice>& bands) {
  const auto append = [&](const std::string& variant, uint64_t low, uint64_t high) {
    Banding::Choice part{low, high, variant};
    for (const std::string& name : band.workloads) {
      const uint64_t size = Elements(workloads.at(name));
      if (low <= size && size <= high) part.workloads.push_back(name);
    }
    if (variant != kBase && !stands(part)) part.variant = kBase;
    if (part.variant != kBase || bands.empty() || bands.back().variant != kBase)
      return bands.push_back(std::move(part));
    bands.back().max_elements = high;
    bands.back().workloads.insert(bands.back().workloads.end(), part.workloads.begin(),
                                  part.workloads.end());
  };
  uint64_t next = band.min_elements;
  for (const Audit::Span& span : spans) {
    if (next < span.low) append(kBase, next, span.low - 1);
    append(band.variant, span.low, span.high);
    next = span.high + 1;
  }
  if (next <= band.max_elements) append(kBase, next, band.max_elements);
}

}  // namespace warpsweep
