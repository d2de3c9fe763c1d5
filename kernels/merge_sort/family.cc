#include "kernels/shared/declare.h"

namespace warpsweep::declared::merge_sort {
namespace {

Declaration Declare(const Options& options) {
  Declaration declaration{
      .header = "device_merge_sort.cuh",
      .tuning = "tuning_merge_sort.cuh",
      .policy = "cub::MergeSortPolicy",
      .fallback = "cub::detail::merge_sort::policy_selector_from_types<item*>",
      .knobs = {Items(std::max(4, options.widest())), Threads("64,128,256,512,1024"),
                Transposed(/*stores=*/true), LoadModifier(true)},
      // Merging halves the block again and again.
      .legal =
          [fits = TileOf(options.widest())](const Values& values) {
            return std::has_single_bit(static_cast<unsigned>(values["tpb"])) && fits(values);
          },
      .scalars = {Chance()},
      .buffers = {Input("keys_in", "item", Elements, "RandomBits"),
                  Output("keys_out", "item", Elements, "KeyIsInOrder")},
      .arguments = {{"Compare", "compare", "Less{}", true}},
      .call = "cub::DeviceMergeSort::SortKeysCopy(keys_in, keys_out, items, compare, tuned)"};
  if (!options.pairs()) return declaration;
  declaration.buffers.insert(declaration.buffers.end(),
                             {Input("values_in", "value", Elements, "OwnIndex"),
                              Output("values_out", "value", Elements, "ValueIsInOrder")});
  declaration.call =
      "cub::DeviceMergeSort::SortPairsCopy(keys_in, values_in, keys_out, values_out, items, "
      "compare, tuned)";
  return declaration;
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily(
      "merge_sort",
      {.name = "merge-sort",
       .description = "cub::DeviceMergeSort::SortKeysCopy and SortPairsCopy",
       .options = {TypeOption(), IndexValueOption()},
       .axes = {KeyEntropyAxis()},
       .sizes = {1 << 16, 1 << 20, 1 << 24, 1 << 26},
       .largest = kLargestIndexed,
       .kernels_together = 6},
      Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::merge_sort
