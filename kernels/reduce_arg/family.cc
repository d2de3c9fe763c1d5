#include "kernels/shared/declare.h"

namespace warpsweep::declared::reduce_arg {
namespace {

Declaration Declare(const Options& options) {
  const bool largest = options["op"] == "argmax";
  return {.header = "device_reduce.cuh",
          .tuning = "tuning_reduce.cuh",
          .policy = "cub::ReducePolicy",
          .fallback =
              "cub::detail::reduce::policy_selector_from_types<cub::KeyValuePair<int, item>, int, "
              "cub::detail::arg_reduce_op<cuda::std::less<>>>",
          .part = "multi_tile.",
          .knobs = {Items("3:24:1"), Threads(), LoadModifier(true)},
          .aliases = {{"index", FindItemType("i64")}},
          .scalars = {{"first", Part("position")}, {"largest", Constant(largest ? 1 : 0)}},
          .buffers = {Input("in", "item", Elements, "ExtremeFromFirst"),
                      Output("extreme", "item", Constant(1), "IsExtreme"),
                      Output("place", "index", Constant(1), "IsFirstExtreme")},
          .call = fmt::format("cub::DeviceReduce::Arg{}(in, extreme, place, items, tuned)",
                              largest ? "Max" : "Min")};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("reduce_arg",
                              {.name = "reduce",
                               .description = "cub::DeviceReduce::ArgMin and ArgMax",
                               .options = {TypeOption(), {"op", {"argmin", "argmax"}}},
                               .axes = {PositionAxis("0.5")},
                               .kernels_together = 7},
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::reduce_arg
