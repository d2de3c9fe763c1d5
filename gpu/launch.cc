#include "gpu/launch.h"

#include "gpu/identity.h"

namespace warpsweep::gpu {

unsigned ResidentBlocks(cudaKernel_t kernel, int threads) {
  int each = 0;
  Check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, 0),
        "finding the occupancy");
  return each * Attribute(cudaDevAttrMultiProcessorCount);
}

}  // namespace warpsweep::gpu
