// Computes C = A * B for row-major matrices of floats. A is M by K, and B is K by N.

// Copies a tile of a matrix to shared memory, through `store`. With Checked, what lies beyond the
// matrix reads as zero.
template <int Rows, int Columns, int Threads, bool Checked, typename Store>
__device__ __forceinline__ void LoadTile(const float* __restrict__ matrix, int rows, int columns,
                                         int top, int left, Store store) {
#pragma unroll
  for (int start = 0; start < Rows * Columns; start += Threads) {
    const int i = start + static_cast<int>(threadIdx.x);
    if (Rows * Columns % Threads != 0 && i >= Rows * Columns) break;
    const int row = top + i / Columns;
    const int column = left + i % Columns;
    const bool inside = !Checked || (row < rows && column < columns);
    store(i / Columns, i % Columns,
          inside ? matrix[static_cast<size_t>(row) * columns + column] : 0);
  }
}

// A block computes BM by BN values of C, in steps of BK. A thread computes TM by TN of them.
template <int BM, int BN, int BK, int TM, int TN, bool Checked>
__global__ void __launch_bounds__(BM / TM * (BN / TN))
    gemm(float* __restrict__ c, const float* __restrict__ a, const float* __restrict__ b, int m,
         int n, int k) {
  constexpr int kThreads = BM / TM * (BN / TN);
  // NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for device code.
  __shared__ __align__(16) float a_tile[BK][BM + 4];
  __shared__ __align__(16) float b_tile[BK][BN];
  float sums[TM][TN] = {};
  // NOLINTEND(modernize-avoid-c-arrays)
  const int top = static_cast<int>(blockIdx.y) * BM;
  const int left = static_cast<int>(blockIdx.x) * BN;
  const int y = static_cast<int>(threadIdx.x) / (BN / TN) * TM;
  const int x = static_cast<int>(threadIdx.x) % (BN / TN) * TN;
  for (int step = 0; step < k; step += BK) {
    LoadTile<BM, BK, kThreads, Checked>(
        a, m, k, top, step, [&](int row, int column, float value) { a_tile[column][row] = value; });
    LoadTile<BK, BN, kThreads, Checked>(b, k, n, step, left, [&](int row, int column, float value) {
      b_tile[row][column] = value;
    });
    __syncthreads();
#pragma unroll
    for (int s = 0; s < BK; ++s) {
#pragma unroll
      for (int i = 0; i < TM * TN; ++i)
        sums[i / TN][i % TN] += a_tile[s][y + i / TN] * b_tile[s][x + i % TN];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < TM * TN; ++i) {
    const int row = top + y + i / TN;
    const int column = left + x + i % TN;
    if (!Checked || (row < m && column < n))
      c[static_cast<size_t>(row) * n + column] = sums[i / TN][i % TN];
  }
}

__global__ void gemm_reference(float* c, const float* a, const float* b, int m, int n, int k) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= static_cast<size_t>(m) * n) return;
  float sum = 0;
  for (size_t s = 0; s < static_cast<size_t>(k); ++s) sum += a[i / n * k + s] * b[s * n + i % n];
  c[i] = sum;
}
