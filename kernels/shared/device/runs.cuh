#pragma once

#include "kernels/shared/device/reference.cuh"

// Makes runs of equal keys, whose mean length is `d.run`. Run r starts at a random place among the
// `d.run` items from r times `d.run`, so both a run's start and an item's run are known at once.
namespace warpsweep::declared {

template <typename Data>
__device__ Count RunStart(const Data& d, Count run) {
  return run == 0 ? 0 : Least(d.count, run * d.run + Scramble(run) % d.run);
}

template <typename Data>
__device__ Count RunOf(const Data& d, Count i) {
  const Count run = i / d.run;
  return i < RunStart(d, run) ? run - 1 : run;
}

template <typename Data>
__device__ Count RunCount(const Data& d) {
  return RunOf(d, d.count - 1) + 1;
}

// The last bit tells neighbouring runs apart.
__device__ inline Count KeyOfRun(Count run) { return Scramble(~run) % 64 * 2 + run % 2; }

template <typename Data>
__device__ Count KeyInRun(const Data& d, Count i) {
  return KeyOfRun(RunOf(d, i));
}

template <typename Data>
__device__ bool IsKeyOfRun(const Data& d, Count run, Count& /*balance*/) {
  return run >= RunCount(d) || Is(d.keys_out[run], KeyOfRun(run));
}

template <typename Data>
__device__ bool CountsTheRuns(const Data& d, Count /*i*/, Count& /*balance*/) {
  return Is(d.runs[0], RunCount(d));
}

}  // namespace warpsweep::declared
