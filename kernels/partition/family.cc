#include "kernels/shared/declare.h"

namespace warpsweep::declared::partition {
namespace {

// CUB's default for a partition is a policy of select's.
constexpr const char* kFallback = R"(
struct default_selector {
  __host__ __device__ constexpr cub::PartitionPolicy operator()(cuda::compute_capability cc) const {
    const auto usual = cub::detail::select::policy_selector_from_types<
        const item*, cub::NullType*, item*, offset, cub::SelectImpl::Partition>{}(cc).lookback;
    return {cub::PartitionAlgorithm::lookback,
            {usual.threads_per_block, usual.items_per_thread, usual.load_algorithm,
             usual.load_modifier, usual.scan_algorithm, usual.lookback_delay}};
  }
};
)";

Declaration Declare(const Options& options) {
  return {.header = "device_partition.cuh",
          .tuning = "tuning_select_if.cuh",
          .policy = "cub::PartitionPolicy",
          .fallback = "default_selector",
          .part = "lookback.",
          .knobs = LookbackKnobs(options.item.bytes),
          .legal = TileOf(options.item.bytes),
          .scalars = {{"share", Share("selectivity")}},
          .buffers = {Input("in", "item", Elements, "ChosenOrNot", "IsOnItsSide"),
                      Output("out", "item", Elements),
                      Output("selected", "offset", Constant(1), "CountsTheChosen")},
          .arguments = {{"Predicate", "predicate", "InFirstClasses<1>{}", true}},
          .call = "cub::DevicePartition::If(in, out, selected, items, predicate, tuned)",
          .preamble = kFallback};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("partition",
                              {.name = "partition",
                               .description = "cub::DevicePartition::If",
                               .options = {TypeOption()},
                               .axes = {SelectivityAxis()}},
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::partition
