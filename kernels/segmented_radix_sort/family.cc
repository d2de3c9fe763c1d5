#include "kernels/shared/declare.h"

namespace warpsweep::declared::segmented_radix_sort {
namespace {

Declaration Declare(const Options& options) {
  const std::string pass = "regular_pass.";
  const int bytes = options.widest();
  return WithSortedSegments(
      {.header = "device_segmented_radix_sort.cuh",
       .tuning = "tuning_segmented_radix_sort.cuh",
       .policy = "cub::SegmentedRadixSortPolicy",
       .fallback = "cub::detail::segmented_radix_sort::policy_selector_from_types<item, value, "
                   "cuda::std::int32_t>",
       .knobs = {Items(bytes > 4 ? "3:24:1" : "5:40:1", pass + "items_per_thread"),
                 Threads("64:512:32", {pass + "threads_per_block"}), RadixBits(pass),
                 RankAlgorithm(pass)},
       // Some passes take a bit less, so that the passes together take the whole key.
       .statements = {"policy.alternate_pass = policy.regular_pass;",
                      "policy.alternate_pass.radix_bits -= 1;"},
       .legal = [=](const Values& values) { return RadixPassFits(values, bytes); },
       .call = fmt::format(
           "cub::DeviceSegmentedRadixSort::Sort{}{}({}, 0, int{{8 * sizeof(item)}}, tuned)",
           options.pairs() ? "Pairs" : "Keys", options["order"] == "descending" ? "Descending" : "",
           SortArguments(options))},
      options);
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily(
      "segmented_radix_sort",
      Segmented(
          {.name = "segmented-radix-sort",
           .description = "cub::DeviceSegmentedRadixSort::SortKeys and SortPairs",
           .options = {TypeOption(), IndexValueOption(), {"order", {"ascending", "descending"}}},
           .axes = {KeyEntropyAxis("1")},
           .largest = kLargestIndexed,
           .kernels_together = 3}),
      Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::segmented_radix_sort
