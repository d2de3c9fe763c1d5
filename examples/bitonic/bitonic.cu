// A bitonic sort of a power of two of keys. The tuner defines TILE_BITS and THREADS.
//
// A stage turns runs of length run / 2 into runs of length `run`, which rise and fall in turn. Its
// steps compare keys that lie run / 2, run / 4, ... and at last 1 apart.

constexpr unsigned kTile = 1u << TILE_BITS;

// Orders the pair with this number. keys[0] is key number `offset` of the whole array.
__device__ void OrderPair(unsigned* keys, unsigned offset, unsigned pair, unsigned run,
                          unsigned distance) {
  const unsigned low = 2 * pair - (pair & (distance - 1));
  const unsigned a = keys[low];
  const unsigned b = keys[low + distance];
  const bool rising = ((offset + low) & run) == 0;
  keys[low] = rising ? min(a, b) : max(a, b);
  keys[low + distance] = rising ? max(a, b) : min(a, b);
}

// Of the stages from `first_run` to `last_run`, does the steps that stay within a tile.
__device__ void StepsInTile(unsigned* keys, unsigned first_run, unsigned last_run) {
  extern __shared__ unsigned tile[];
  const unsigned offset = blockIdx.x * kTile;
  for (unsigned i = threadIdx.x; i < kTile; i += THREADS) tile[i] = keys[offset + i];
  __syncthreads();
  for (unsigned run = first_run;; run *= 2) {
    for (unsigned distance = min(run, kTile) / 2; distance > 0; distance /= 2) {
      for (unsigned pair = threadIdx.x; pair < kTile / 2; pair += THREADS) {
        OrderPair(tile, offset, pair, run, distance);
      }
      __syncthreads();
    }
    if (run == last_run) break;
  }
  for (unsigned i = threadIdx.x; i < kTile; i += THREADS) keys[offset + i] = tile[i];
}

__global__ void __launch_bounds__(THREADS) sort_tiles(unsigned* keys) {
  StepsInTile(keys, 2, kTile);
}

// One thread for each pair.
__global__ void inter_block_step(unsigned* keys, unsigned run, unsigned distance) {
  OrderPair(keys, 0, blockIdx.x * blockDim.x + threadIdx.x, run, distance);
}

__global__ void __launch_bounds__(THREADS) in_block_steps(unsigned* keys, unsigned run) {
  StepsInTile(keys, run, run);
}
