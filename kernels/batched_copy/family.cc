#include "kernels/shared/declare.h"

namespace warpsweep::declared::batched_copy {
namespace {

std::vector<Knob> Knobs() {
  return WithDelays(
      {Threads("128:1024:32", {"small_buffer.threads_per_block"}),
       {{"bpt", "1:18:1", 1, 32, "buffers per thread"}, {{"small_buffer.buffers_per_thread"}}},
       {{"tlevbpt", "2:16:2", 1, 64, "bytes per thread, of the smallest buffers"},
        {{"small_buffer.bytes_per_thread"}}},
       Switch("ppb", "1: counters take a power of two of bits", {"small_buffer.prefer_pow2_bits"}),
       {{"wlt", "32:512:32", 16, 1024, "a warp copies buffers from this many bytes"},
        {{"small_buffer.warp_level_threshold"}}},
       {{"blt", "1024:16384:512", 1024, 32768, "blocks copy buffers from this many bytes"},
        {{"small_buffer.block_level_threshold"}}},
       {{"ltpb", "128:1024:32", 32, 1024, "threads per block, for the largest buffers"},
        {{"large_buffer.threads_per_block"}},
        32},
       {{"lbbpt", "4:128:4", 4, 256, "bytes per thread, of the largest buffers"},
        {{"large_buffer.bytes_per_thread"}}}},
      {"small_buffer.buffer_lookback_delay", "small_buffer.block_lookback_delay"});
}

Declaration Declare(const Options& /*options*/) {
  return WithSegments(
      {.header = "device_memcpy.cuh",
       .tuning = "tuning_batch_memcpy.cuh",
       .policy = "cub::BatchedCopyPolicy",
       .fallback = "cub::detail::batch_memcpy::policy_selector",
       .part = "lookback.",
       .knobs = Knobs(),
       .statements = {"policy.lookback.small_buffer.block_level_tile_size = "
                      "policy.lookback.large_buffer.threads_per_block * "
                      "policy.lookback.large_buffer.bytes_per_thread;"},
       .legal =
           [](const Values& values) {
             return values["bpt"] <= values["tlevbpt"] &&
                    TileFits(values["tpb"], values["bpt"] * 16 + values["tlevbpt"] * 4, 1);
           },
       .aliases = {Pointer("source", "const item*"), Pointer("target", "item*")},
       .buffers = {Hidden(Input("in", "item", Elements, "SmallNumber")),
                   Hidden(Output("out", "item", Elements, "IsCopied")),
                   Input("sources", "source", SegmentsIn, "SourceOf"),
                   Input("targets", "target", SegmentsIn, "TargetOf"),
                   Input("sizes", "offset", SegmentsIn, "SizeOf")},
       .call = "cub::DeviceMemcpy::Batched(sources, targets, sizes, segments, tuned)"},
      /*passes_offsets=*/false);
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("batched_copy",
                              Segmented({.name = "batched-copy",
                                         .description = "cub::DeviceMemcpy::Batched",
                                         .options = {{"type", {"u8"}}},
                                         .kernels_together = 7}),
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::batched_copy
