#pragma once

#include "kernels/shared/device/runs.cuh"

// The output is right if it lists runs of several items in rising order, and as many as there are.
namespace warpsweep::declared {

// Returns 0 unless a run starts at i.
template <typename Data>
__device__ Count LengthOfRunFrom(const Data& d, Count i) {
  const Count run = RunOf(d, i);
  return RunStart(d, run) == i ? RunStart(d, run + 1) - i : 0;
}

template <typename Data>
__device__ bool OwesItsRun(const Data& d, Count i, Count& balance) {
  if (LengthOfRunFrom(d, i) > 1) ++balance;
  return true;
}

template <typename Data>
__device__ bool StartsALongRun(const Data& d, Count i, Count& /*balance*/) {
  if (i >= static_cast<Count>(d.runs[0])) return true;
  const auto start = static_cast<Count>(d.starts[i]);
  return start < d.count && (i == 0 || d.starts[i - 1] < d.starts[i]) && d.lengths[i] > 1 &&
         Is(d.lengths[i], LengthOfRunFrom(d, start));
}

template <typename Data>
__device__ bool IsWithinTheOutput(const Data& d, Count /*i*/, Count& balance) {
  balance -= d.runs[0];
  return static_cast<Count>(d.runs[0]) <= d.starts_size;
}

}  // namespace warpsweep::declared
