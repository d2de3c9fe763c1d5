// Copy and triad. Each thread moves kItems packs of kWidth floats.

using Index = unsigned long long;

template <int kWidth>
struct alignas(kWidth * sizeof(float)) Pack {
  float lanes[kWidth];
};

// Writes combine(a[i], b[i]) to out[i].
template <int kWidth, int kItems, typename Combine>
__device__ void Transform(float* out, const float* a, const float* b, Index n, Combine combine) {
  using Packed = Pack<kWidth>;
  const Index tile = Index{blockDim.x} * kItems * kWidth;
  const Index start = blockIdx.x * tile;
  if (start + tile > n) {
    for (Index i = start + threadIdx.x; i < n; i += blockDim.x) out[i] = combine(a[i], b[i]);
    return;
  }
  Packed results[kItems];
#pragma unroll
  for (int k = 0; k < kItems; ++k) {
    const Packed left = reinterpret_cast<const Packed*>(a + start)[k * blockDim.x + threadIdx.x];
    const Packed right = reinterpret_cast<const Packed*>(b + start)[k * blockDim.x + threadIdx.x];
#pragma unroll
    for (int j = 0; j < kWidth; ++j) results[k].lanes[j] = combine(left.lanes[j], right.lanes[j]);
  }
#pragma unroll
  for (int k = 0; k < kItems; ++k) {
    reinterpret_cast<Packed*>(out + start)[k * blockDim.x + threadIdx.x] = results[k];
  }
}

template <int kWidth, int kItems>
__global__ void __launch_bounds__(1024) copy(float* out, const float* a, Index n) {
  Transform<kWidth, kItems>(out, a, a, n, [](float x, float) { return x; });
}

template <int kWidth, int kItems>
__global__ void __launch_bounds__(1024)
    triad(float* out, const float* a, const float* b, float factor, Index n) {
  Transform<kWidth, kItems>(out, a, b, n, [=](float x, float y) { return x + factor * y; });
}

#ifdef WARPSWEEP_REFERENCE
__global__ void reference(float* copied, float* sums, const float* a, const float* b, float factor,
                          Index n) {
  const Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= n) return;
  copied[i] = a[i];
  sums[i] = a[i] + factor * b[i];
}
#endif
