#include "kernels/shared/declare.h"

namespace warpsweep::declared::segmented_scan {
namespace {

Declaration Declare(const Options& options) {
  const bool inclusive = options["inclusive"] == "true";
  // Adding two 1- or 2-byte integers gives an int.
  const int bytes = std::max(4, options.item.bytes);
  return WithSegments(
      {.header = "device_segmented_scan.cuh",
       .tuning = "tuning_segmented_scan.cuh",
       .policy = "cub::SegmentedScanPolicy",
       .fallback =
           "cub::detail::segmented_scan::policy_selector_from_types<decltype(item{} + item{})>",
       .part = "block.",
       .knobs = {Items("1:24:1"), Threads("32:1024:32"), Transposed(/*stores=*/true),
                 LoadModifier(false),
                 Choice("spb", "0: one segment for each block; 1: up to 512",
                        {{"max_segments", {"1", "512"}}})},
       // With several segments, each item has a flag, and the block keeps their offsets.
       .legal =
           [=](const Values& values) {
             return values["spb"] == 0 ? TileFits(values["tpb"], values["ipt"], bytes)
                                       : TileFits(values["tpb"], values["ipt"], 2 * bytes, 6144);
           },
       .scalars = {{"inclusive", Constant(inclusive ? 1 : 0)}},
       .buffers = {Input("in", "item", Elements, "Summand"),
                   Output("sums", "item", Elements, "IsSumSoFarInSegment")},
       .call = fmt::format("cub::DeviceSegmentedScan::{}clusiveSegmentedSum(in, sums, offsets, "
                           "offsets + 1, segments, tuned)",
                           inclusive ? "In" : "Ex")});
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily(
      "segmented_scan",
      Segmented({.name = "segmented-scan",
                 .description =
                     "cub::DeviceSegmentedScan::ExclusiveSegmentedSum and InclusiveSegmentedSum",
                 .options = {TypeOption(), {"op", {"sum"}}, {"inclusive", {"false", "true"}}},
                 .kernels_together = 6}),
      Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::segmented_scan
