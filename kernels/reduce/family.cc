#include "kernels/shared/declare.h"

namespace warpsweep::declared::reduce {
namespace {

// While screening, the kernel for inputs of one tile is left out, since it takes a third of the
// compiler's time. Two passes serve those inputs too.
Symbols Kernels(const Options& options, const std::string& selector, bool lean) {
  const Fold fold(options);
  const std::string item = options.item.c_name;
  const char* accumulator = fold.accumulator.c_name;
  const auto single_tile = [&](const std::string& from, const char* offset) {
    return fmt::format(
        "cub::detail::reduce::DeviceReduceSingleTileKernel<{0}, {1}*, {2}*, {3}, {4}, {2}, {5}>",
        selector, from, item, offset, fold.functor, accumulator);
  };
  Symbols symbols{
      fmt::format("&warpsweep::policy<{}>", selector),
      fmt::format("cub::detail::reduce::DeviceReduceKernel<{0}, true, const {1}*, {2}*, {3}, "
                  "{3}, {4}, {2}, {1}, cuda::std::identity>",
                  selector, item, accumulator, options.offset.c_name, fold.functor),
      single_tile(accumulator, "int")};
  if (!lean) symbols.push_back(single_tile("const " + item, options.offset.c_name));
  return symbols;
}

Tile LastTile(const Fold& fold, const Values& values) {
  return fold.Scaled(values[values["tpb2"] == 0 ? "tpb" : "tpb2"],
                     values[values["ipt2"] == 0 ? "ipt" : "ipt2"]);
}

// CUB loads vectors only if an item has at most 8 bytes, and a thread has several items that the
// width divides or exceeds. Any other width gives the same code as a width of 1, so it is not
// compiled and timed again.
int VectorWidthLog2(const Fold& fold, int item_bytes, const Values& values) {
  const auto loads_vectors = [width = 1 << values["ipv"]](int items, int bytes) {
    return bytes <= 8 && items > 1 && items % std::min(items, width) == 0;
  };
  return loads_vectors(fold.Scaled(values["tpb"], values["ipt"]).items, item_bytes) ||
                 loads_vectors(LastTile(fold, values).items, fold.accumulator.bytes)
             ? values["ipv"]
             : 0;
}

std::vector<Knob> Knobs(const Fold& fold, int item_bytes) {
  const std::vector<std::string> widths{"1", "2", "4"};
  const std::vector<std::string> loads{"cub::LOAD_LDG", "cub::LOAD_DEFAULT", "cub::LOAD_CA",
                                       "cub::LOAD_CG", "cub::LOAD_CS"};
  return Joined(
      fold.TileKnobs("multi_tile."),
      {{.info = {"ipv", "1:2:1", 0, 2, "log2 of the items per vector load"},
        .fields = {{"multi_tile.vec_size", widths}, {"single_tile.vec_size", widths}},
        .effective = std::bind_front(VectorWidthLog2, fold, item_bytes)},
       Optional(
           Choice("ld", "LOAD_LDG, DEFAULT, CA, CG or CS",
                  {{"multi_tile.load_modifier", loads}, {"single_tile.load_modifier", loads}})),
       Optional({.info = {"ipt2", "0,4,8,16,32", 0, 128, "ipt of the second pass; 0: the first's"},
                 .fields = {{"single_tile.items_per_thread"}},
                 .effective = [=](const Values& values) { return LastTile(fold, values).items; }}),
       Optional(
           {.info = {"tpb2", "0,128,256,512,1024", 0, 1024,
                     "tpb of the second pass; 0: the first's"},
            .fields = {{"single_tile.threads_per_block"}},
            .effective = [=](const Values& values) { return LastTile(fold, values).threads; }})});
}

Declaration Declare(const Options& options) {
  const Fold fold(options);
  const std::string& op = options["op"];
  return {
      .header = "device_reduce.cuh",
      .policy = "cub::ReducePolicy",
      .fallback = "cub::detail::reduce::policy_selector_from_types<accumulator, offset, op>",
      .methods = {{.text = "{tpb} threads, {ipt} items, vec {ipv}"}},
      .knobs = Knobs(fold, options.item.bytes),
      .statements = {"policy.multi_tile.reduce_algorithm = cub::BLOCK_REDUCE_WARP_REDUCTIONS;",
                     "policy.single_tile.reduce_algorithm = cub::BLOCK_REDUCE_WARP_REDUCTIONS;"},
      .legal =
          [=](const Values& values) {
            return fold.Scaled(values["tpb"], values["ipt"]).threads != 0 &&
                   LastTile(fold, values).threads != 0;
          },
      .scalars = {fold.op},
      .buffers = fold.TotalBuffers(),
      .storage = Constant(0),
      .arguments =
          options.custom() ? std::vector<Argument>{{"item", "identity"}} : std::vector<Argument>(),
      .call = options.custom() ? "cub::DeviceReduce::Reduce(in, out, items, op{}, identity, tuned)"
                               : fmt::format("cub::DeviceReduce::{}(in, out, items, tuned)",
                                             op == "sum"   ? "Sum"
                                             : op == "min" ? "Min"
                                                           : "Max"),
      .preamble = fold.preamble,
      .exported = fold.exported,
      .quick = Quick{.kernels = std::bind_front(Kernels, options),
                     .support = [=](int /*arch*/) { return Symbols{fold.Describer()}; },
                     .lean = [](const Values& /*values*/) { return true; }}};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily(
      "reduce",
      {.name = "reduce",
       .description = "cub::DeviceReduce::Sum, Min, Max and Reduce",
       .options = {{"type", ItemTypeNames()}, OffsetOption(), {"op", {"sum", "min", "max"}}},
       .unsigned_offsets = true,
       .takes_source = true,
       .twins = Twins::kIntegers,
       .cccl = {"reduce", "", "accum8 plus min max o4"},
       .same_code = {"59bc4d357832f193", "431492a214366d55"}},
      Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::reduce
