#pragma once

// A dispatch reads this from the GPU, since only the compiler knows a user's own item type.
namespace warpsweep {

// Holds any item as a kernel's argument, with room for a flag before it.
struct alignas(16) Opaque {
  unsigned char bytes[144];  // NOLINT(modernize-avoid-c-arrays): NVRTC has no std::array.
};

struct Layout {
  unsigned item_bytes;
  unsigned item_alignment;
  unsigned accumulator_bytes;
  Opaque identity;
};

}  // namespace warpsweep
