#pragma once

#include <vector>

#include "search/choose/strategy.h"

namespace warpsweep {

// Keeps the drafts that are worth a full build: the best few by score and on each workload.
class DraftLeaders {
 public:
  void Add(const Observation& draft);

  // Returns those that are not rebuilt yet, the most promising first.
  std::vector<Point> Open() const;
  void MarkRebuilt(const Point& point);

 private:
  struct Entry {
    double value = 0;
    Point point;
    bool rebuilt = false;
  };

  // The first ranking is by score. In each, the best entry comes first.
  std::vector<std::vector<Entry>> rankings_;
};

}  // namespace warpsweep
