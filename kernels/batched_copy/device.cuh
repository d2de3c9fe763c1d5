#pragma once

#include "kernels/shared/device/segments.cuh"

// The buffers are the segments of one array. They are copied in reverse order, so that their
// sources and targets are aligned differently.
namespace warpsweep::declared {

template <typename Data>
__device__ auto SourceOf(const Data& d, Count i) {
  return d.in + SegmentStart(d, i);
}

template <typename Data>
__device__ auto TargetOf(const Data& d, Count i) {
  return d.out + (d.count - SegmentStart(d, i + 1));
}

template <typename Data>
__device__ Count SizeOf(const Data& d, Count i) {
  return SegmentStart(d, i + 1) - SegmentStart(d, i);
}

template <typename Data>
__device__ bool IsCopied(const Data& d, Count i, Count& /*balance*/) {
  const Count segment = SegmentOf(d, d.count - 1 - i);
  const Count into = i - (d.count - d.offsets[segment + 1]);
  return d.out[i] == d.in[d.offsets[segment] + into];
}

}  // namespace warpsweep::declared
