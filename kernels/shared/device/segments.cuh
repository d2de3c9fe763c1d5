#pragma once

#include "kernels/shared/device/reference.cuh"

// Cuts `d.count` items into `d.segments` segments, of at most `d.longest` items unless that is 0.
namespace warpsweep::declared {

// Heavy tails come from splitting ranges of up to this many segments unevenly, again and again.
inline constexpr Count kUnevenSegments = 64;

// Where nothing bounds the lengths, the heavy tail includes a last segment with one item in this
// many. One block then works on it for several times as long as the whole GPU needs for the rest.
inline constexpr Count kHugeFraction = 32;

// Returns how many of a range's items go to the first `left` of its `segments`.
template <typename Data>
__device__ Count SplitItems(const Data& d, Count items, Count segments, Count left, Count seed) {
  const double random = static_cast<double>(Scramble(seed) >> 11) * 0x1p-53;
  double share = static_cast<double>(left) / static_cast<double>(segments);
  if ((d.mix == kUniformLengths && segments == 2) ||
      (d.mix == kHeavyTailedLengths && segments <= kUnevenSegments))
    share += (2 * random - 1) * (share < 0.5 ? share : 1 - share);
  const Count taken = Least(items, static_cast<Count>(share * static_cast<double>(items + 1)));
  if (d.longest == 0) return taken;
  return Most(Least(taken, left * d.longest), items - Least(items, (segments - left) * d.longest));
}

// Halves the range of segments until `segment` is its first.
template <typename Data>
__device__ Count SegmentStart(const Data& d, Count segment) {
  Count low = 0;
  Count high = d.segments;
  Count start = 0;
  Count items = d.count;
  if (segment < high && high > 1 && d.mix == kHeavyTailedLengths && d.longest == 0)
    items -= items / Least(high--, kHugeFraction);
  if (segment == high) return items;
  while (segment != low) {
    // An even split leaves pairs, whose lengths can then be exactly uniform.
    const Count left = high - low == 2 ? 1 : ((high - low) / 2 + 1) / 2 * 2;
    const Count taken = SplitItems(d, items, high - low, left, low + left);
    if (segment < low + left) {
      high = low + left;
      items = taken;
    } else {
      low += left;
      start += taken;
      items -= taken;
    }
  }
  return start;
}

template <typename Data>
__device__ Count SegmentOf(const Data& d, Count i) {
  Count low = 0;
  for (Count high = d.segments; high - low > 1;) {
    const Count middle = (low + high) / 2;
    (static_cast<Count>(d.offsets[middle]) <= i ? low : high) = middle;
  }
  return low;
}

}  // namespace warpsweep::declared
