#pragma once

#include "kernels/shared/device/runs.cuh"

namespace warpsweep::declared {

template <typename Data>
__device__ bool IsSumSoFarInRun(const Data& d, Count i, Count& /*balance*/) {
  return Is(d.sums[i], SumOfRange(RunStart(d, RunOf(d, i)), i + d.inclusive));
}

}  // namespace warpsweep::declared
