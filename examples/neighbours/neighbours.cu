// A radius-neighbour sum over a grid that hashes a point to its cell. The points are sorted so that
// each row of cells is contiguous, which lets a search scan a few ranges.
//
// The threads of a block, the threads that share a point, and the cells that span the cutoff:
// %RANGE% THREADS tpb 64:512:64
// %RANGE% LANES lanes 1,2,4,8,16,32
// %RANGE% REACH reach 1:3:1

constexpr unsigned kWarp = 0xffffffff;

__device__ int Cell(float coordinate, int cells) {
  return min(static_cast<int>(coordinate * cells), cells - 1);
}

__device__ int Row(const float* point, int cells) {
  return Cell(point[2], cells) * cells + Cell(point[1], cells);
}

// Gives each point its rank within its cell.
__global__ void count_points(int* counts, int* ranks, const float* points, int n, int cells) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float* point = points + 3 * i;
  ranks[i] = atomicAdd(&counts[Row(point, cells) * cells + Cell(point[0], cells)], 1);
}

// One warp for each row. Rows need no order, so each claims its range from the counter that follows
// the counts. A row has cells + 1 starts, the last of which is its end.
__global__ void place_rows(int* starts, int* counts, int cells) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  const int lane = threadIdx.x;
  if (row >= cells * cells) return;
  int total = 0;
  for (int cell = lane; cell < cells; cell += 32) total += counts[row * cells + cell];
  for (int step = 16; step > 0; step /= 2) total += __shfl_xor_sync(kWarp, total, step);
  int start = lane == 0 ? atomicAdd(&counts[cells * cells * cells], total) : 0;
  start = __shfl_sync(kWarp, start, 0);
  for (int first = 0; first <= cells; first += 32) {
    const int cell = first + lane;
    const int own = cell < cells ? counts[row * cells + cell] : 0;
    int through = own;
    for (int step = 1; step < 32; step *= 2) {
      const int before = __shfl_up_sync(kWarp, through, step);
      if (lane >= step) through += before;
    }
    if (cell <= cells) starts[row * (cells + 1) + cell] = start + through - own;
    start += __shfl_sync(kWarp, through, 31);
  }
}

// Packs each point with its x.
__global__ void sort_points(float4* sorted, int* origins, const float* points, const float* x,
                            const int* starts, const int* ranks, int n, int cells) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float* point = points + 3 * i;
  const int place = starts[Row(point, cells) * (cells + 1) + Cell(point[0], cells)] + ranks[i];
  sorted[place] = make_float4(point[0], point[1], point[2], x[i]);
  origins[place] = i;
}

__global__ void __launch_bounds__(THREADS)
    sum_neighbours(float* sums, const float4* __restrict__ sorted, const int* origins,
                   const int* __restrict__ starts, int n, int cells, float cutoff) {
  const int wanted = (blockIdx.x * THREADS + threadIdx.x) / LANES;
  const int lane = threadIdx.x % LANES;
  const int i = min(wanted, n - 1);  // Spare threads stay, since the shuffles need whole warps.
  const float4 own = sorted[i];
  const int cx = Cell(own.x, cells);
  const int cy = Cell(own.y, cells);
  const int cz = Cell(own.z, cells);
  float sum = 0;
  for (int z = max(cz - REACH, 0); z <= min(cz + REACH, cells - 1); ++z) {
    for (int y = max(cy - REACH, 0); y <= min(cy + REACH, cells - 1); ++y) {
      const int* row = starts + (z * cells + y) * (cells + 1);
      const int end = row[min(cx + REACH + 1, cells)];
      for (int j = row[max(cx - REACH, 0)] + lane; j < end; j += LANES) {
        const float4 other = sorted[j];
        const float dx = other.x - own.x;
        const float dy = other.y - own.y;
        const float dz = other.z - own.z;
        // Rounded just as in the reference, so that both agree on pairs at the very cutoff.
        const float squared = fmaf(dz, dz, fmaf(dy, dy, dx * dx));
        if (squared < cutoff * cutoff && j != i) sum += sqrtf(squared) * other.w;
      }
    }
  }
  for (int step = LANES / 2; step > 0; step /= 2) sum += __shfl_xor_sync(kWarp, sum, step);
  if (lane == 0 && wanted < n) sums[origins[i]] = sum;
}
