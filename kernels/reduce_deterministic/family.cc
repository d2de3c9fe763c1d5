#include "kernels/shared/declare.h"

namespace warpsweep::declared::reduce_deterministic {
namespace {

constexpr int kLeanSymbols = 4;

// As for reduce, the kernel for inputs of one tile is left out while screening.
Symbols Kernels(const std::string& item, const std::string& selector, bool lean) {
  const std::string bins = fmt::format("warpsweep::Bins<{}>", item);
  const std::string add = fmt::format("warpsweep::AddBins<{}>", item);
  const auto single_tile = [&](const std::string& from) {
    return fmt::format(
        "cub::detail::reduce::DeterministicDeviceReduceSingleTileKernel<{0}, {1}*, {2}*, {3}, "
        "{2}, {4}>",
        selector, from, item, add, bins);
  };
  Symbols symbols{
      fmt::format("&warpsweep::policy<{}>", selector),
      fmt::format("cub::detail::reduce::DeterministicDeviceReduceKernel<{}, const {}*, int, {}, "
                  "{}, cuda::std::identity>",
                  selector, item, add, bins),
      single_tile(bins), fmt::format("&warpsweep::bins_bytes<{}>", item)};
  if (!lean) symbols.push_back(single_tile("const " + item));
  return symbols;
}

// Raking keeps every thread's six bins in shared memory (BlockRakingLayout), beside a table of the
// bins' limits.
bool RakingFits(int threads, int item_bytes) {
  const int segment = (threads + 31) / 32;
  const int padding = segment > 2 && segment % 2 == 0 ? 1 : 0;
  const int cells = (threads + segment - 1) / segment * (segment + padding);
  const int limits = item_bytes == 8 ? 103 : 41;
  return (6 * cells + limits) * item_bytes <= kMaxSharedBytes;
}

std::vector<Knob> Knobs() {
  const std::vector<std::string> ways{"cub::BLOCK_REDUCE_RAKING",
                                      "cub::BLOCK_REDUCE_WARP_REDUCTIONS"};
  return {
      {{"ipt", "3:24:1", 1, 128, "items per thread"},
       {{"multi_tile.items_per_thread"}, {"single_tile.items_per_thread"}}},
      {{"tpb", "128:1024:32", 32, 1024, "threads per block"}, {{"multi_tile.threads_per_block"}}},
      Optional(
          Choice("red", "1: warp reductions in place of raking",
                 {{"multi_tile.reduce_algorithm", ways}, {"single_tile.reduce_algorithm", ways}})),
      Optional({.info = {"tpb2", "0,128,256,512,1024", 0, 1024,
                         "tpb of the second pass; 0: the first's"},
                .fields = {{"single_tile.threads_per_block"}},
                .effective = [](const Values& values) {
                  return values[values["tpb2"] == 0 ? "tpb" : "tpb2"];
                }})};
}

Declaration Declare(const Options& options) {
  const std::string item = options.item.c_name;
  Fold fold(options);
  fold.rule = fmt::format("warpsweep::declared::SometimesRounded<{}>", item);
  const auto support = [=](int /*arch*/) {
    Symbols symbols = Kernels(item, LeanBase(), true);
    symbols.insert(symbols.begin(), fold.Describer());
    return symbols;
  };
  return {.header = "device_reduce.cuh",
          .policy = "cub::ReducePolicy",
          .fallback =
              "cub::detail::reduce::policy_selector_from_types<\n"
              "    item, offset, op, cuda::execution::determinism::__determinism_t::__gpu_to_gpu>",
          .methods = {{.text = "{tpb} threads, {ipt} items"}},
          .knobs = Knobs(),
          .statements = {"policy.multi_tile.vec_size = policy.single_tile.vec_size = 1;",
                         "policy.multi_tile.load_modifier = cub::LOAD_DEFAULT;",
                         "policy.single_tile.load_modifier = cub::LOAD_DEFAULT;"},
          .legal =
              [bytes = options.item.bytes](const Values& values) {
                return values["red"] != 0 ||
                       RakingFits(std::max(values["tpb"], values["tpb2"]), bytes);
              },
          .buffers = fold.TotalBuffers("IsSumOrNearIt"),
          .storage = Constant(0),
          .call = "cub::DeviceReduce::Sum(in, out, items, tuned)",
          .preamble = fold.preamble,
          .requirements = "cuda::execution::determinism::gpu_to_gpu",
          .quick = Quick{.kernels = std::bind_front(Kernels, item),
                         .support = support,
                         .lean = [](const Values& /*values*/) { return true; },
                         .base_symbols = kLeanSymbols}};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily(
      "reduce_deterministic",
      {.name = "reduce-deterministic",
       .description = "cub::DeviceReduce::Sum, with the same bits on every GPU",
       .options = {{"type", {"f32", "f64"}}, OffsetOption(), {"op", {"sum"}}},
       .hazard =
           "CUB 3.5 can give a wrong sum once one thread adds over 512 f32 or 2,048 f64 items, so "
           "check any size beyond those measured",
       .unsigned_offsets = true,
       .cccl = {"reduce", "det", ""},
       .same_code = {"a55a1acaa34ce13a", "beb787a5e1a4caec"}},
      Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::reduce_deterministic
