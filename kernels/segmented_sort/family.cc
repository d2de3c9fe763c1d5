#include <cmath>

#include "kernels/shared/declare.h"

namespace warpsweep::declared::segmented_sort {
namespace {

// A few threads of a warp sort a small or a medium segment, if their items hold it.
void AddSubWarp(const std::string& size, const char* threads, std::vector<Knob>& knobs) {
  const std::string part = size + "_segment.";
  const std::string letter = size.substr(0, 1);
  const std::string whose = ", for " + size + " segments";
  knobs.push_back({{"ip" + letter + "w", "1:17:1", 1, 32, "items per thread" + whose},
                   {{part + "items_per_thread"}}});
  knobs.push_back(Choice("tp" + letter + "w", "log2 of the threads" + whose,
                         {{part + "threads_per_warp", {"1", "2", "4", "8", "16", "32"}}}));
  knobs.back().info.range = threads;
  knobs.back().info.min = 1;
  knobs.push_back(
      Choice(letter + "trp", "1: transposed loads" + whose,
             {{part + "load_algorithm", {"cub::WARP_LOAD_DIRECT", "cub::WARP_LOAD_TRANSPOSE"}}}));
}

std::vector<Knob> Knobs(int bytes) {
  const std::string large = "large_segment.";
  std::vector<Knob> knobs{
      Items(bytes > 4 ? "4:16:1" : "7:28:1", large + "items_per_thread"),
      Threads("128:512:32", {large + "threads_per_block", "medium_segment.threads_per_block",
                             "small_segment.threads_per_block"}),
      RadixBits(large), RankAlgorithm(large)};
  AddSubWarp("small", "1:4:1", knobs);
  AddSubWarp("medium", "1:5:1", knobs);
  knobs.push_back({{"pt", "100:800:50", 0, 1 << 20, "more segments than this are grouped by size"},
                   {{"partitioning_threshold"}}});
  return knobs;
}

// A segment that is too long for the medium tile takes a whole block, at up to 30 times the cost.
// No small step from the default crosses that cliff, so these tiles just hold the segments.
std::vector<Hunch> TilesThatHold(const Workload& workload) {
  std::vector<Hunch> hunches;
  for (const double spread : {2.0, std::max(2.0, AxisValue(workload, "spread"))}) {
    const double longest = spread * AxisValue(workload, "length");
    if (longest > 32 * 17) continue;
    const int threads = std::clamp(static_cast<int>(std::ceil(std::log2(longest / 9))), 2, 5);
    // An odd number of items avoids bank conflicts.
    const int items = static_cast<int>(std::ceil(longest / (1 << threads))) | 1;
    for (int small = std::max(1, threads - 3); small < threads; ++small)
      hunches.push_back({{"tpmw", threads}, {"ipmw", items}, {"tpsw", small}, {"ipsw", items}});
  }
  return hunches;
}

Declaration Declare(const Options& options) {
  const int bytes = options.widest();
  return WithSortedSegments(
      {.header = "device_segmented_sort.cuh",
       .tuning = "tuning_segmented_sort.cuh",
       .policy = "cub::SegmentedSortPolicy",
       .fallback = "cub::detail::segmented_sort::policy_selector_from_types<item, value>",
       .knobs = Knobs(bytes),
       .legal =
           [=](const Values& values) {
             // A segment of one tile goes to a BlockRadixSort, which never ranks with MATCH.
             return RadixPassFits(values, bytes) &&
                    RankCounterBytes(values) + 512 <= kMaxSharedBytes &&
                    (values["ipsw"] << values["tpsw"]) < (values["ipmw"] << values["tpmw"]) &&
                    TileFits(values["tpb"], std::max(values["ipsw"], values["ipmw"]) + 1, bytes);
           },
       .hunches = TilesThatHold,
       .call = fmt::format("cub::DeviceSegmentedSort::StableSort{}{}({}, tuned)",
                           options.pairs() ? "Pairs" : "Keys",
                           options["order"] == "descending" ? "Descending" : "",
                           SortArguments(options)),
       .synchronises = true},
      options);
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily(
      "segmented_sort",
      Segmented(
          {.name = "segmented-sort",
           .description = "cub::DeviceSegmentedSort::StableSortKeys and StableSortPairs",
           .options = {TypeOption(), IndexValueOption(), {"order", {"ascending", "descending"}}},
           .axes = {KeyEntropyAxis("1")},
           .largest = kLargestIndexed,
           .kernels_together = 2},
          /*with_cliffs=*/true),
      Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::segmented_sort
