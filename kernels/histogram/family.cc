#include "kernels/shared/declare.h"

namespace warpsweep::declared::histogram {
namespace {

AxisInfo BinsAxis() {
  return {.name = "bins",
          .values = "32,128,2048",
          .min = 1,
          .max = 1 << 21,
          .whole = true,
          .description = "the number of bins",
          .edges = {200.0, 1.0, 256.0, 257.0, 5000.0}};
}

Declaration Declare(const Options& options) {
  const int bytes = options.item.bytes;
  return {
      .header = "device_histogram.cuh",
      .tuning = "tuning_histogram.cuh",
      .policy = "cub::HistogramPolicy",
      .fallback = "cub::detail::histogram::policy_selector_from_types<item, counter, 1, 1, true>",
      .knobs = {Items("4:28:1", "pixels_per_thread"), Threads(), VectorSize(), LoadModifier(true),
                Choice("laid", "loads: direct, warp-transposed or striped",
                       {{"load_algorithm",
                         {"cub::BLOCK_LOAD_DIRECT", "cub::BLOCK_LOAD_WARP_TRANSPOSE",
                          "cub::BLOCK_LOAD_STRIPED"}}}),
                Switch("rle", "1: neighbours in one bin are counted at once", {"rle_compress"}),
                Switch("ws", "1: blocks steal work", {"use_work_stealing"}),
                Choice("mem", "a block counts in global memory, shared memory, or either by turns",
                       {{"mem_preference", {"cub::GMEM", "cub::SMEM", "cub::BLEND"}}})},
      .legal =
          [=](const Values& values) {
            return values["ipt"] % (1 << values["ipv"]) == 0 &&
                   (values["laid"] != 1 || TileFits(values["tpb"], values["ipt"], bytes, 2048));
          },
      .aliases = {{"counter", FindItemType("i32")},
                  {"level", bytes < 4 ? FindItemType("i32") : options.item}},
      .scalars = {Chance(), {"bins", Number("bins")}},
      .buffers = {Input("samples", "item", Elements, "InSomeBin<item>", "OwesItsBin"),
                  Output("counts", "counter", Number("bins"), "PaysForItsBin")},
      .arguments = {{"int", "levels", "d.bins + 1"},
                    {"level", "lower", "0"},
                    {"level", "upper", "d.bins"}},
      .call =
          "cub::DeviceHistogram::HistogramEven(samples, counts, levels, lower, upper, items, "
          "tuned)"};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily(
      "histogram",
      {.name = "histogram",
       .description = "cub::DeviceHistogram::HistogramEven",
       .options = {{"type", {"i32", "i16", "i64", "u8", "u16", "u32", "u64", "f32", "f64"}}},
       .axes = {BinsAxis(), KeyEntropyAxis()},
       .largest = INT32_MAX,
       .kernels_together = 6},
      Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::histogram
