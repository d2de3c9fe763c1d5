#include "kernels/shared/declare.h"

namespace warpsweep::declared::unique {
namespace {

Declaration Declare(const Options& options) {
  return {.header = "device_select.cuh",
          .tuning = "tuning_select_if.cuh",
          .policy = "cub::SelectPolicy",
          .fallback =
              "cub::detail::select::policy_selector_from_types<const item*, cub::NullType*, item*, "
              "cuda::std::int64_t, cub::SelectImpl::Select>",
          .part = "lookback.",
          .knobs = LookbackKnobs(options.item.bytes),
          .legal = TileOf(options.item.bytes),
          .scalars = {{"run", Number("run")}},
          .buffers = {Input("keys_in", "item", Elements, "KeyInRun"),
                      Output("keys_out", "item", RunsIn, "IsKeyOfRun"),
                      Output("runs", "offset", Constant(1), "CountsTheRuns")},
          .call = "cub::DeviceSelect::Unique(keys_in, keys_out, runs, items, tuned)"};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("unique",
                              {.name = "unique",
                               .description = "cub::DeviceSelect::Unique",
                               .options = {TypeOption()},
                               .axes = {RunAxis()}},
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::unique
