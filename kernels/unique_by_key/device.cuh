#pragma once

#include "kernels/shared/device/runs.cuh"

namespace warpsweep::declared {

template <typename Data>
__device__ bool IsFirstValue(const Data& d, Count run, Count& /*balance*/) {
  return run >= RunCount(d) || d.values_out[run] == d.values_in[RunStart(d, run)];
}

}  // namespace warpsweep::declared
