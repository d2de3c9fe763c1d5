#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "search/choose/strategy.h"

namespace warpsweep {

// Says which drafts to build in full: the best by score and on each workload, and now and then any
// other, as a spot check of the drafts' ranking.
class DraftLeaders {
 public:
  struct Draft {
    Point point;
    double score;
  };

  // Takes a draft that worked.
  void Add(const Observation& draft);

  // Makes every draft a leader, since their ranking is not to be trusted.
  void OpenAll() { all_ = true; }

  // Returns the draft to build next, the best first. It returns none twice.
  std::optional<Draft> Take();

  // Counts the leaders that Take has yet to return.
  size_t CountOpen() const { return all_ ? unbuilt_.size() : Open().size(); }
  bool empty() const { return CountOpen() == 0 && checks_.empty(); }

 private:
  struct Entry {
    double value;
    Point point;
  };

  std::vector<Point> Open() const;

  std::vector<std::vector<Entry>> rankings_;  // The first is by score, and the best come first.
  std::map<Point, double> unbuilt_;           // Holds the score of each draft not yet taken.
  std::deque<Point> checks_;
  size_t added_ = 0;
  bool all_ = false;
};

}  // namespace warpsweep
