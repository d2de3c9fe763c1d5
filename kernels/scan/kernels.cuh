#pragma once

#include <cub/device/dispatch/kernels/kernel_scan.cuh>

#include "kernels/scan/shared.h"
#include "kernels/shared/device/delays.cuh"

namespace warpsweep {

// The dispatch reads this.
template <typename Accumulator>
__device__ TileStates tile_states = {cub::ScanTileState<Accumulator>::description_bytes_per_tile,
                                     cub::ScanTileState<Accumulator>::payload_bytes_per_tile,
                                     sizeof(cub::detail::warpspeed::tile_state_t<Accumulator>)};

}  // namespace warpsweep
