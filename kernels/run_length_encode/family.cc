#include "kernels/shared/declare.h"

namespace warpsweep::declared::run_length_encode {
namespace {

Declaration Declare(const Options& options) {
  return {
      .header = "device_run_length_encode.cuh",
      .tuning = "tuning_rle_encode.cuh",
      .policy = "cub::RleEncodePolicy",
      .fallback = "cub::detail::rle::encode::policy_selector_from_types<offset, item>",
      .part = "lookback.",
      .knobs = LookbackKnobs(std::max(options.item.bytes, options.offset.bytes)),
      .legal = TileOf(PairBytes(options.item.bytes, options.offset.bytes)),
      .scalars = {{"run", Number("run")}},
      .buffers = {Input("keys_in", "item", Elements, "KeyInRun"),
                  Output("keys_out", "item", RunsIn, "IsKeyOfRun"),
                  Output("lengths", "offset", RunsIn, "IsLengthOfRun"),
                  Output("runs", "offset", Constant(1), "CountsTheRuns")},
      .call = "cub::DeviceRunLengthEncode::Encode(keys_in, keys_out, lengths, runs, items, tuned)"};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("run_length_encode",
                              {.name = "run-length-encode",
                               .description = "cub::DeviceRunLengthEncode::Encode",
                               .options = {TypeOption()},
                               .axes = {RunAxis()}},
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::run_length_encode
