#pragma once

#include "kernels/shared/device/runs.cuh"

namespace warpsweep::declared {

template <typename Data>
__device__ bool IsLengthOfRun(const Data& d, Count run, Count& /*balance*/) {
  return run >= RunCount(d) || Is(d.lengths[run], RunStart(d, run + 1) - RunStart(d, run));
}

}  // namespace warpsweep::declared
