#pragma once

#include "kernels/shared/device/runs.cuh"

namespace warpsweep::declared {

template <typename Data>
__device__ bool IsSumOfRun(const Data& d, Count run, Count& /*balance*/) {
  return run >= RunCount(d) || Is(d.sums[run], SumOfRange(RunStart(d, run), RunStart(d, run + 1)));
}

}  // namespace warpsweep::declared
