#pragma once

namespace warpsweep {

// Holds the bytes of each tile's state, which depend on the accumulator's type.
struct TileStates {
  unsigned description;
  unsigned payload;
  unsigned lookahead;
};

}  // namespace warpsweep
