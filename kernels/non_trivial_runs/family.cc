#include "kernels/shared/declare.h"

namespace warpsweep::declared::non_trivial_runs {
namespace {

Declaration Declare(const Options& options) {
  const int pair_bytes = PairBytes(options.offset.bytes, options.offset.bytes);
  const int key_bytes = options.item.bytes;
  return {
      .header = "device_run_length_encode.cuh",
      .tuning = "tuning_rle_non_trivial_runs.cuh",
      .policy = "cub::RleNonTrivialRunsPolicy",
      .fallback = "cub::detail::rle::non_trivial_runs::policy_selector_from_types<offset, item>",
      .part = "lookback.",
      .knobs = WithDelays(
          {Items(std::max(4, key_bytes)), Threads(), Transposed(), LoadModifier(false),
           Switch("ts", "1: the warps take turns to store", {"store_with_time_slicing"})}),
      .legal =
          [=](const Values& values) {
            return TileFits(values["tpb"], values["ipt"],
                            values["ts"] != 0 ? key_bytes : pair_bytes, 2048);
          },
      .scalars = {{"run", Number("run")}},
      .buffers = {Input("keys_in", "item", Elements, "KeyInRun", "OwesItsRun"),
                  Output("starts", "offset", RunsIn, "StartsALongRun"),
                  Output("lengths", "offset", RunsIn),
                  Output("runs", "offset", Constant(1), "IsWithinTheOutput")},
      .call =
          "cub::DeviceRunLengthEncode::NonTrivialRuns(keys_in, starts, lengths, runs, items, "
          "tuned)"};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("non_trivial_runs",
                              {.name = "non-trivial-runs",
                               .description = "cub::DeviceRunLengthEncode::NonTrivialRuns",
                               .options = {TypeOption()},
                               .axes = {RunAxis()},
                               .kernels_together = 5},
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::non_trivial_runs
