#pragma once

#include <cuda_runtime_api.h>

#include "gpu/timer.h"

namespace warpsweep::gpu {

// In bytes a second, read and written.
struct Bandwidth {
  double copy = 0;
  double triad = 0;
};

// On three arrays of 1 GiB, which it frees again. `timer` must be of `stream`. Throws CudaError.
Bandwidth MeasureBandwidth(Timer& timer, cudaStream_t stream);

}  // namespace warpsweep::gpu
