#include "kernels/shared/declare.h"

namespace warpsweep::declared::sorted_bounds {
namespace {

AxisInfo NeedlesAxis() {
  return {.name = "needles",
          .values = "0.01,0.25,0.5",
          .max = 1,
          .description = "the number of values that are looked up, as a share of the range's items",
          .edges = {0.25, 0.0, 1.0}};
}

uint64_t Needles(const Workload& workload) {
  return std::max<uint64_t>(1, Part("needles")(workload));
}

Declaration Declare(const Options& options) {
  const bool upper = options["op"] == "upper";
  return {
      .header = "device_find.cuh",
      .tuning = "tuning_find_bound_sorted_values.cuh",
      .policy = "cub::FindBoundSortedValuesPolicy",
      .fallback = "cub::detail::find_bound_sorted_values::policy_selector_from_types<item, item>",
      .knobs = {Items(options.item.bytes), Threads(), LoadModifier(true)},
      .legal = TileOf(2 * options.item.bytes),
      .scalars = {{"upper", Constant(upper ? 1 : 0)}},
      .buffers = {Input("range", "item", Elements, "InRange<item>"),
                  Input("needles", "item", Needles, "Needle<item>"),
                  Output("bounds", "offset", Needles, "IsBound")},
      .arguments = {{"offset", "needle_count", "d.needles_size"},
                    {"Compare", "compare", "Less{}", true}},
      .call = fmt::format("cub::DeviceFind::{}BoundSortedValues(range, items, needles, "
                          "needle_count, bounds, compare, tuned)",
                          upper ? "Upper" : "Lower")};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily(
      "sorted_bounds",
      {.name = "sorted-bounds",
       .description = "cub::DeviceFind::LowerBoundSortedValues and UpperBoundSortedValues",
       .options = {TypeOption(), {"op", {"lower", "upper"}}},
       .axes = {NeedlesAxis()},
       .kernels_together = 20},
      Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::sorted_bounds
