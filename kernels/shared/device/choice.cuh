#pragma once

#include "kernels/shared/device/reference.cuh"

// Chooses a share of the items at random, in such a way that an item's rank among the chosen can be
// computed without looking at the others.
namespace warpsweep::declared {

inline constexpr Count kGroup = 32;

struct Pick {
  bool chosen;
  Count before;  // So many earlier items are chosen.
};

// The count wanders about its mean, but never so far that a group would get under 0 or over 32.
__device__ inline Count ChosenBeforeGroup(Count group, Count share) {
  if (group == 0) return 0;
  const Count slack = Least(8 * kWholeShare, kGroup * Least(share, kWholeShare - share));
  return (group * kGroup * share + Scramble(group) % (slack + 1)) / kWholeShare;
}

__device__ inline Pick PickOf(Count i, Count share) {
  const Count group = i / kGroup;
  Pick pick{false, ChosenBeforeGroup(group, share)};
  const auto quota = static_cast<unsigned>(ChosenBeforeGroup(group + 1, share) - pick.before);
  const auto bits = static_cast<unsigned>(Scramble(~group));
  for (unsigned member = 0; member <= i % kGroup; ++member) {
    // Each step is one-to-one on five bits, so exactly `quota` members are chosen.
    unsigned place = (member * (bits | 1U) + (bits >> 8)) & 31U;
    place = ((place ^ (place >> 2)) * ((bits >> 16) | 1U) + (bits >> 24)) & 31U;
    pick.before += pick.chosen ? 1 : 0;
    pick.chosen = place < quota;
  }
  return pick;
}

// An item's class shows in its value: those of class 0 are below kClassWidth, and so on.
inline constexpr int kClassWidth = 40;

__device__ inline Count OfClass(Count number, Count i) {
  return number * kClassWidth + Scramble(i) % kClassWidth;
}

template <int Classes>
struct InFirstClasses {
  template <typename Item>
  __host__ __device__ bool operator()(Item item) const {
    return item < static_cast<Item>(Classes * kClassWidth);
  }
};

template <typename Data>
__device__ Count ChosenOrNot(const Data& d, Count i) {
  return OfClass(PickOf(i, d.share).chosen ? 0 : 1, i);
}

template <typename Data>
__device__ bool CountsTheChosen(const Data& d, Count /*i*/, Count& /*balance*/) {
  return Is(d.selected[0], PickOf(d.count, d.share).before);
}

}  // namespace warpsweep::declared
