#pragma once

#include <string>
#include <vector>

#include "kernels/family.h"
#include "kernels/item_type.h"

// What the families that sum their input, reduce and scan, have in common.
namespace warpsweep::sum {

// The static shared memory that a block may use on every architecture.
inline constexpr int kMaxSharedBytes = 48 * 1024;

struct Options {
  explicit Options(const v1::Problem& problem);

  // The type that CUB's public API picks for an offset of this size.
  const char* offset_type() const { return offset_bytes == 8 ? "unsigned long long" : "unsigned"; }

  // Adding two 1- or 2-byte integers gives an int.
  int accumulator_bytes() const { return type.bytes < 4 ? 4 : type.bytes; }

  const ItemType& type;
  int offset_bytes;
};

std::vector<OptionInfo> OptionInfos();

// CCCL's four sizes if `asked` is empty. Refuses sizes that the offset type cannot hold.
std::vector<uint64_t> Sizes(const Options& options, const std::vector<uint64_t>& asked);

struct Tile {
  int threads;
  int items;
};

// CUB's scale_mem_bound: from a variant's `tpb` and `ipt`, which are nominal for 4-byte items.
Tile ScaledTile(const Options& options, const v1::Variant& variant);

ParameterInfo ItemsParameter();
ParameterInfo ThreadsParameter();

// Selects warpsweep::Default, which each family's device source defines.
Policy BasePolicy(const Options& options);

}  // namespace warpsweep::sum
