#include "search/prove/draft_leaders.h"

#include <algorithm>

namespace warpsweep {
namespace {

// Drafts rank only roughly, so more of them go on than would of full builds.
constexpr size_t kDraftsByScore = 16;
constexpr size_t kDraftsByWorkload = 3;

// One draft in so many is checked. Only the latest few wait, so that few are left at the end.
constexpr size_t kCheckPeriod = 12;
constexpr size_t kMostWaitingChecks = 4;

}  // namespace

void DraftLeaders::Add(const Observation& draft) {
  unbuilt_[draft.point] = draft.score;
  if (++added_ % kCheckPeriod == 0) checks_.push_back(draft.point);
  if (checks_.size() > kMostWaitingChecks) checks_.pop_front();
  rankings_.resize(draft.speedups.size() > 1 ? draft.speedups.size() + 1 : 1);
  for (size_t r = 0; r < rankings_.size(); ++r) {
    std::vector<Entry>& ranking = rankings_[r];
    const double value = r == 0 ? draft.score : draft.speedups[r - 1];
    ranking.insert(std::ranges::upper_bound(ranking, value, std::greater(), &Entry::value),
                   {value, draft.point});
    if (ranking.size() > (r == 0 ? kDraftsByScore : kDraftsByWorkload)) ranking.pop_back();
  }
}

std::vector<Point> DraftLeaders::Open() const {
  std::vector<Point> points;
  for (size_t place = 0; place < kDraftsByScore; ++place) {
    for (const std::vector<Entry>& ranking : rankings_) {
      if (place < ranking.size() && unbuilt_.contains(ranking[place].point) &&
          std::ranges::count(points, ranking[place].point) == 0)
        points.push_back(ranking[place].point);
    }
  }
  return points;
}

std::optional<DraftLeaders::Draft> DraftLeaders::Take() {
  auto next = unbuilt_.end();
  if (const std::vector<Point> open = Open(); !open.empty()) {
    next = unbuilt_.find(open.front());
  } else if (!checks_.empty()) {
    next = unbuilt_.find(checks_.front());
  } else if (all_) {
    next = std::ranges::max_element(unbuilt_, {}, [](const auto& each) { return each.second; });
  }
  if (next == unbuilt_.end()) return std::nullopt;
  Draft draft{next->first, next->second};
  unbuilt_.erase(next);
  std::erase(checks_, draft.point);
  return draft;
}

}  // namespace warpsweep
