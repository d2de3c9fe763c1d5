#include "kernels/shared/declare.h"

namespace warpsweep::declared::unique_by_key {
namespace {

Declaration Declare(const Options& options) {
  return {.header = "device_select.cuh",
          .tuning = "tuning_unique_by_key.cuh",
          .policy = "cub::UniqueByKeyPolicy",
          .fallback = "cub::detail::unique_by_key::policy_selector_from_types<item, value>",
          .knobs = LookbackKnobs(options.widest()),
          .legal = TileOf(options.widest()),
          .scalars = {{"run", Number("run")}},
          .buffers = {Input("keys_in", "item", Elements, "KeyInRun"),
                      Input("values_in", "value", Elements, "SmallNumber"),
                      Output("keys_out", "item", RunsIn, "IsKeyOfRun"),
                      Output("values_out", "value", RunsIn, "IsFirstValue"),
                      Output("runs", "offset", Constant(1), "CountsTheRuns")},
          .call =
              "cub::DeviceSelect::UniqueByKey(keys_in, values_in, keys_out, values_out, runs, "
              "items, tuned)"};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("unique_by_key",
                              {.name = "unique-by-key",
                               .description = "cub::DeviceSelect::UniqueByKey",
                               .options = {TypeOption(), ValueOption()},
                               .axes = {RunAxis()}},
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::unique_by_key
