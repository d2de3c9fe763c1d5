#include "kernels/shared/declare.h"

namespace warpsweep::declared::adjacent_difference {
namespace {

Declaration Declare(const Options& options) {
  // Subtracting 1- or 2-byte integers gives an int.
  return {.header = "device_adjacent_difference.cuh",
          .tuning = "tuning_adjacent_difference.cuh",
          .policy = "cub::AdjacentDifferencePolicy",
          .fallback =
              "cub::detail::adjacent_difference::policy_selector_from_types<const item*, false>",
          .knobs = {Items(std::max(4, options.item.bytes)), Threads(), Transposed(/*stores=*/true),
                    LoadModifier(true)},
          .legal = TileOf(std::max(4, options.item.bytes)),
          .buffers = {Input("in", "item", Elements, "SmallNumber"),
                      Output("out", "item", Elements, "IsDifference")},
          .arguments = {{"Op", "op", "cuda::std::minus<>{}", true}},
          .call = "cub::DeviceAdjacentDifference::SubtractLeftCopy(in, out, items, op, tuned)"};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("adjacent_difference",
                              {.name = "adjacent-difference",
                               .description = "cub::DeviceAdjacentDifference::SubtractLeftCopy",
                               .options = {TypeOption()},
                               .kernels_together = 18},
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::adjacent_difference
