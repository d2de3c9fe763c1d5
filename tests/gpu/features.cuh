// Adds 600 * table[i % 4] + 1 to y[i] and reverses y, by way of clusters, a cooperative launch and
// large shared memory. Any of them going astray shows in the result.

#include <cooperative_groups.h>
#include <stdint.h>

namespace cg = cooperative_groups;

__constant__ int32_t table[4];

__global__ void count(int* ones, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) ++ones[i];
}

__global__ void add(int* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] += table[i % 4];
}

// Each block gets its ones through its neighbour's shared memory.
template <int kShared>
__global__ void exchange(int* y, const int* ones) {
  extern __shared__ int shared[];
  const cg::cluster_group cluster = cg::this_cluster();
  int* own = shared + kShared / 4 - 1 - threadIdx.x;
  *own = ones[threadIdx.x];
  cluster.sync();
  y[blockIdx.x * blockDim.x + threadIdx.x] +=
      *cluster.map_shared_rank(own, cluster.block_rank() ^ 1);
  cluster.sync();
  asm volatile("wgmma.fence.sync.aligned;");
}

__global__ void together(int* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int mirrored = y[n - 1 - i];
  cg::this_grid().sync();
  y[i] = mirrored + 0 * idle;
}
