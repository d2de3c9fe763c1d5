#include "kernels/shared/declare.h"

namespace warpsweep::declared::scan_by_key {
namespace {

Declaration Declare(const Options& options) {
  const bool inclusive = options["inclusive"] == "true";
  // Adding two 1- or 2-byte integers gives an int.
  const int bytes = std::max(4, options.widest());
  return {.header = "device_scan.cuh",
          .tuning = "tuning_scan_by_key.cuh",
          .policy = "cub::ScanByKeyPolicy",
          .fallback =
              "cub::detail::scan_by_key::policy_selector_from_types<item, decltype(value{} + "
              "value{}), value, cuda::std::plus<>>",
          .part = "lookback.",
          .knobs = LookbackKnobs(bytes, /*stores=*/true),
          .legal = TileOf(bytes),
          .scalars = {{"run", Number("run")}, {"inclusive", Constant(inclusive ? 1 : 0)}},
          .buffers = {Input("keys_in", "item", Elements, "KeyInRun"),
                      Input("values_in", "value", Elements, "Summand"),
                      Output("sums", "value", Elements, "IsSumSoFarInRun")},
          .call = fmt::format("cub::DeviceScan::{}clusiveSumByKey(keys_in, values_in, sums, items, "
                              "cuda::std::equal_to<>{{}}, tuned)",
                              inclusive ? "In" : "Ex")};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily(
      "scan_by_key",
      {.name = "scan-by-key",
       .description = "cub::DeviceScan::ExclusiveSumByKey and InclusiveSumByKey",
       .options = {TypeOption(), ValueOption(), {"op", {"sum"}}, {"inclusive", {"false", "true"}}},
       .axes = {RunAxis()}},
      Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::scan_by_key
