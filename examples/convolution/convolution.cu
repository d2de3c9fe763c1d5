// A 15 x 15 convolution of an image that has a border of 14 more columns and rows.
//
// The tuner defines block_size_x, block_size_y, tile_size_x and tile_size_y (a thread's outputs),
// read_only (load through the read-only cache), use_shmem and use_padding.

constexpr int kSide = 15;
constexpr int kBorder = kSide - 1;
constexpr int kColumns = block_size_x * tile_size_x;  // Of a block's outputs.
constexpr int kRows = block_size_y * tile_size_y;

__constant__ float d_filter[kSide * kSide];

__device__ __forceinline__ float Load(const float* address) {
  return read_only ? __ldg(address) : *address;
}

extern "C" __global__ void __launch_bounds__(block_size_x* block_size_y)
    convolution(float* output, const float* input, int width, int height) {
  const int pitch = width + kBorder;
  const int left = blockIdx.x * kColumns;
  const int top = blockIdx.y * kRows;
  const int tx = threadIdx.x;
  const int ty = threadIdx.y;

#if use_shmem
  // With padding, each row of threads starts at the bank where the one before ended.
  constexpr int kPadding = use_padding ? (block_size_x - kColumns - kBorder) & 31 : 0;
  __shared__ float window[kRows + kBorder][kColumns + kBorder + kPadding];
  for (int y = ty; y < kRows + kBorder; y += block_size_y) {
    for (int x = tx; x < kColumns + kBorder; x += block_size_x) {
      const bool inside = top + y < height + kBorder && left + x < pitch;
      window[y][x] = inside ? Load(input + (top + y) * pitch + left + x) : 0.0f;
    }
  }
  __syncthreads();
#endif

  float sums[tile_size_y][tile_size_x] = {};
#pragma unroll
  for (int i = 0; i < kSide; ++i) {
#pragma unroll
    for (int j = 0; j < kSide; ++j) {
#pragma unroll
      for (int row = 0; row < tile_size_y; ++row) {
#pragma unroll
        for (int column = 0; column < tile_size_x; ++column) {
          const int y = ty + row * block_size_y;
          const int x = tx + column * block_size_x;
#if use_shmem
          const float pixel = window[y + i][x + j];
#else
          // Outputs beyond the image are computed at its edge, and not stored.
          const int corner = min(top + y, height - 1) * pitch + min(left + x, width - 1);
          const float pixel = Load(input + corner + i * pitch + j);
#endif
          sums[row][column] += pixel * d_filter[i * kSide + j];
        }
      }
    }
  }

#pragma unroll
  for (int row = 0; row < tile_size_y; ++row) {
#pragma unroll
    for (int column = 0; column < tile_size_x; ++column) {
      const int y = top + ty + row * block_size_y;
      const int x = left + tx + column * block_size_x;
      if (y < height && x < width) output[y * width + x] = sums[row][column];
    }
  }
}
