// y = a * x + y. The tuner defines the macros block_size_x and items.

__global__ void __launch_bounds__(block_size_x) saxpy(float* y, const float* x, float a, int n) {
  const unsigned first = blockIdx.x * block_size_x * items + threadIdx.x;
  // Loading everything before storing anything keeps all of a thread's loads in flight.
  float sums[items];
#pragma unroll
  for (int k = 0; k < items; ++k) {
    const unsigned i = first + k * block_size_x;
    if (i < n) sums[k] = a * x[i] + y[i];
  }
#pragma unroll
  for (int k = 0; k < items; ++k) {
    const unsigned i = first + k * block_size_x;
    if (i < n) y[i] = sums[k];
  }
}

// Right for any grid and block, so it can borrow the base's.
__global__ void saxpy_reference(float* y, const float* x, float a, int n) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    y[i] += a * x[i];
  }
}
