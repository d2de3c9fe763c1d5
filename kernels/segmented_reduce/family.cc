#include "kernels/shared/declare.h"

namespace warpsweep::declared::segmented_reduce {
namespace {

Declaration Declare(const Options& /*options*/) {
  // With offsets CUB uses only the large policy, but it launches all three with one block size.
  return WithSegments(
      {.header = "device_segmented_reduce.cuh",
       .tuning = "tuning_segmented_reduce.cuh",
       .policy = "cub::SegmentedReducePolicy",
       .fallback = "cub::detail::segmented_reduce::policy_selector_from_types<decltype(item{} + "
                   "item{}), offset, cuda::std::plus<>>",
       .knobs = {Items("1:24:1", "large_reduce.items_per_thread"),
                 Threads("32:1024:32",
                         {"large_reduce.threads_per_block", "medium_reduce.threads_per_block",
                          "small_reduce.threads_per_block"}),
                 VectorSize("large_reduce.vec_size"), LoadModifier(true, "large_reduce.")},
       .legal = [](const Values& values) { return values["ipt"] % (1 << values["ipv"]) == 0; },
       .buffers = {Input("in", "item", Elements, "Summand"),
                   Output("sums", "item", SegmentsIn, "IsSumOfSegment")},
       .call = "cub::DeviceSegmentedReduce::Sum(in, sums, segments, offsets, offsets + 1, tuned)"});
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("segmented_reduce",
                              Segmented({.name = "segmented-reduce",
                                         .description = "cub::DeviceSegmentedReduce::Sum",
                                         .options = {TypeOption(), {"op", {"sum"}}},
                                         .kernels_together = 14}),
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::segmented_reduce
