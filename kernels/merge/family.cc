#include "kernels/shared/declare.h"

namespace warpsweep::declared::merge {
namespace {

uint64_t FirstHalf(const Workload& workload) { return Elements(workload) / 2; }
uint64_t SecondHalf(const Workload& workload) { return Elements(workload) - FirstHalf(workload); }

Declaration Declare(const Options& options) {
  const int bytes = options.item.bytes + options.value.bytes;
  Declaration declaration{
      .header = "device_merge.cuh",
      .tuning = "tuning_merge.cuh",
      .policy = "cub::MergePolicy",
      .fallback =
          "cub::detail::merge::policy_selector_from_types<const item*, const value*, const item*, "
          "const value*, cuda::std::int64_t>",
      .knobs = {Items(std::max(4, options.widest())), Threads("64,128,256,512,1024"),
                Choice("trp", "1: warp-transposed stores",
                       {{"store_algorithm",
                         {"cub::BLOCK_STORE_DIRECT", "cub::BLOCK_STORE_WARP_TRANSPOSE"}}}),
                LoadModifier(true),
                Switch("bulk", "1: bulk copies to shared memory", {"use_bulk_copy_for_keys"})},
      .legal = TileOf(bytes),
      .buffers = {Input("keys1", "item", FirstHalf, "FirstKey<item>", "FirstIsOwed"),
                  Input("keys2", "item", SecondHalf, "SecondKey<item>", "SecondIsOwed"),
                  Output("keys_out", "item", Elements, "KeyIsMerged")},
      .arguments = {{"std::int64_t", "count1", "d.keys1_size"},
                    {"Compare", "compare", "Less{}", true}},
      .call =
          "cub::DeviceMerge::MergeKeys(keys1, count1, keys2, items - count1, keys_out, compare, "
          "tuned)"};
  if (!options.pairs()) return declaration;
  declaration.statements = {"policy.use_bulk_copy_for_values = policy.use_bulk_copy_for_keys;"};
  declaration.buffers.insert(declaration.buffers.end(),
                             {Input("values1", "value", FirstHalf, "OwnIndex"),
                              Input("values2", "value", SecondHalf, "IndexAfterFirst"),
                              Output("values_out", "value", Elements, "ValueIsMerged")});
  declaration.call =
      "cub::DeviceMerge::MergePairs(keys1, values1, count1, keys2, values2, items - count1, "
      "keys_out, values_out, compare, tuned)";
  return declaration;
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("merge",
                              {.name = "merge",
                               .description = "cub::DeviceMerge::MergeKeys and MergePairs",
                               .options = {TypeOption(), IndexValueOption()},
                               .largest = kLargestIndexed,
                               .kernels_together = 15},
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::merge
