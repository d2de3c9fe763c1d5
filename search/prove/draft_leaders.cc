#include "search/prove/draft_leaders.h"

#include <algorithm>

namespace warpsweep {
namespace {

// Drafts rank only roughly, so more of them go on than would of full builds.
constexpr size_t kDraftsByScore = 16;
constexpr size_t kDraftsByWorkload = 3;

}  // namespace

void DraftLeaders::Add(const Observation& draft) {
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
      if (place < ranking.size() && !ranking[place].rebuilt &&
          std::ranges::count(points, ranking[place].point) == 0)
        points.push_back(ranking[place].point);
    }
  }
  return points;
}

void DraftLeaders::MarkRebuilt(const Point& point) {
  for (std::vector<Entry>& ranking : rankings_) {
    for (Entry& entry : ranking) entry.rebuilt = entry.rebuilt || entry.point == point;
  }
}

}  // namespace warpsweep
