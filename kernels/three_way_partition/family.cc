#include "kernels/shared/declare.h"

namespace warpsweep::declared::three_way_partition {
namespace {

Declaration Declare(const Options& options) {
  // Between them, the three outputs take every item once.
  return {
      .header = "device_partition.cuh",
      .tuning = "tuning_three_way_partition.cuh",
      .policy = "cub::ThreeWayPartitionPolicy",
      .fallback =
          "cub::detail::three_way_partition::policy_selector_from_types<item, cuda::std::int32_t>",
      .part = "lookback.",
      .knobs = WithDelays({Items(options.item.bytes), Threads(), Transposed()}),
      .legal = TileOf(options.item.bytes),
      .scalars = {{"share", Share("selectivity")}},
      .buffers = {Input("in", "item", Elements, "InOneOfThree", "IsInItsPart"),
                  Output("first", "item", Elements),
                  Output("second", "item", Elements, "", Constant(0)),
                  Output("rest", "item", Elements, "", Constant(0)),
                  Output("selected", "offset", Constant(2), "CountsItsPart")},
      .arguments = {{"IsFirst", "is_first", "InFirstClasses<1>{}", true},
                    {"IsSecond", "is_second", "InFirstClasses<2>{}", true}},
      .call =
          "cub::DevicePartition::If(in, first, second, rest, selected, items, is_first, is_second, "
          "tuned)"};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("three_way_partition",
                              {.name = "three-way-partition",
                               .description = "cub::DevicePartition::If with two predicates",
                               .options = {TypeOption()},
                               .axes = {SelectivityAxis()}},
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::three_way_partition
