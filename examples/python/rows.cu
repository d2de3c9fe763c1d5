// An RMS norm and a softmax over the rows of a bf16 matrix, whose width is a multiple of 8. A block
// of Threads takes Rows rows. Each thread keeps its part of a row in registers, as Packs of 8
// items.

#include <cuda_bf16.h>

struct alignas(16) Pack {
  __nv_bfloat16 items[8];
};

// Combines one number from each thread of a row, and gives all of them the result.
template <int Threads, int Rows, typename Join>
__device__ float AcrossRow(float number, Join join) {
  constexpr int kWarps = Threads / Rows / 32;
  for (int gap = 16; gap > 0; gap /= 2) number = join(number, __shfl_xor_sync(~0U, number, gap));
  if constexpr (kWarps > 1) {
    __shared__ float partial[Rows][kWarps];
    float* own = partial[threadIdx.x / (Threads / Rows)];
    __syncthreads();
    own[threadIdx.x / 32 % kWarps] = number;
    __syncthreads();
    number = own[0];
    for (int warp = 1; warp < kWarps; ++warp) number = join(number, own[warp]);
  }
  return number;
}

template <int Threads, int Rows, int Packs>
class RowPart {
 public:
  __device__ RowPart(const __nv_bfloat16* x, int rows, int columns, float missing)
      : width_(Row() < static_cast<size_t>(rows) ? columns / 8 : 0), start_(Row() * (columns / 8)) {
    for (int p = 0; p < Packs; ++p) {
      const Pack pack =
          Column(p) < width_ ? reinterpret_cast<const Pack*>(x)[start_ + Column(p)] : Pack{};
      for (int i = 0; i < 8; ++i)
        items[p * 8 + i] = Column(p) < width_ ? __bfloat162float(pack.items[i]) : missing;
    }
  }

  // Writes each item times `scale`, and times its column's weight if there are weights.
  __device__ void Store(__nv_bfloat16* y, float scale, const __nv_bfloat16* weights) const {
    for (int p = 0; p < Packs && Column(p) < width_; ++p) {
      Pack pack = weights != nullptr ? reinterpret_cast<const Pack*>(weights)[Column(p)] : Pack{};
      for (int i = 0; i < 8; ++i) {
        const float weight = weights != nullptr ? __bfloat162float(pack.items[i]) : 1;
        pack.items[i] = __float2bfloat16(items[p * 8 + i] * scale * weight);
      }
      reinterpret_cast<Pack*>(y)[start_ + Column(p)] = pack;
    }
  }

  float items[Packs * 8];

 private:
  static constexpr int kLanes = Threads / Rows;

  __device__ static size_t Row() { return size_t{blockIdx.x} * Rows + threadIdx.x / kLanes; }
  __device__ static int Column(int pack) {
    return pack * kLanes + static_cast<int>(threadIdx.x % kLanes);
  }

  int width_;
  size_t start_;
};

template <int Threads, int Rows, int Packs>
__global__ void __launch_bounds__(Threads)
    rms_norm(__nv_bfloat16* y, const __nv_bfloat16* x, const __nv_bfloat16* weights, int rows,
             int columns) {
  const RowPart<Threads, Rows, Packs> part(x, rows, columns, 0);
  float squares = 0;
  for (const float item : part.items) squares += item * item;
  squares = AcrossRow<Threads, Rows>(squares, [](float a, float b) { return a + b; });
  part.Store(y, rsqrtf(squares / static_cast<float>(columns) + 1e-6F), weights);
}

template <int Threads, int Rows, int Packs>
__global__ void __launch_bounds__(Threads)
    softmax(__nv_bfloat16* y, const __nv_bfloat16* x, int rows, int columns) {
  RowPart<Threads, Rows, Packs> part(x, rows, columns, -3e38F);
  float most = -3e38F;
  for (const float item : part.items) most = fmaxf(most, item);
  most = AcrossRow<Threads, Rows>(most, [](float a, float b) { return fmaxf(a, b); });
  float sum = 0;
  for (float& item : part.items) sum += item = __expf(item - most);
  sum = AcrossRow<Threads, Rows>(sum, [](float a, float b) { return a + b; });
  part.Store(y, 1 / sum, nullptr);
}
