#include "kernels/shared/declare.h"

namespace warpsweep::declared::reduce_by_key {
namespace {

Declaration Declare(const Options& options) {
  // Adding two 1- or 2-byte integers gives an int.
  const int sum_bytes = std::max(4, options.value.bytes);
  return {.header = "device_reduce.cuh",
          .tuning = "tuning_reduce_by_key.cuh",
          .policy = "cub::ReduceByKeyPolicy",
          .fallback =
              "cub::detail::reduce_by_key::policy_selector_from_types<cuda::std::plus<>, "
              "decltype(value{} + value{}), item>",
          .part = "lookback.",
          .knobs = LookbackKnobs(std::max(options.item.bytes, sum_bytes)),
          .legal = TileOf(PairBytes(options.item.bytes, sum_bytes)),
          .scalars = {{"run", Number("run")}},
          .buffers = {Input("keys_in", "item", Elements, "KeyInRun"),
                      Output("keys_out", "item", RunsIn, "IsKeyOfRun"),
                      Input("values_in", "value", Elements, "Summand"),
                      Output("sums", "value", RunsIn, "IsSumOfRun"),
                      Output("runs", "offset", Constant(1), "CountsTheRuns")},
          .call =
              "cub::DeviceReduce::ReduceByKey(keys_in, keys_out, values_in, sums, runs, "
              "cuda::std::plus<>{}, items, tuned)"};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("reduce_by_key",
                              {.name = "reduce-by-key",
                               .description = "cub::DeviceReduce::ReduceByKey",
                               .options = {TypeOption(), ValueOption(), {"op", {"sum"}}},
                               .axes = {RunAxis()}},
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::reduce_by_key
