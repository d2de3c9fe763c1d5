#pragma once

namespace warpsweep {

// The bytes that each tile's state takes, which depend on the accumulator's type. NVRTC fills it
// in.
struct TileStates {
  unsigned description;
  unsigned payload;
  unsigned lookahead;
};

}  // namespace warpsweep
