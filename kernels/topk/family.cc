#include "kernels/shared/declare.h"

namespace warpsweep::declared::topk {
namespace {

// Top-k ends sooner on some keys than on others, and no winner may rest on one draw.
uint64_t SpareKeys(const Workload& workload) {
  return std::min<uint64_t>(31 * Elements(workload), 1 << 26);
}

uint64_t Selected(const Workload& workload) {
  return std::min(Number("k")(workload), Elements(workload));
}

Tile Scaled(int bytes, int threads, int items) { return {threads, std::max(1, items * 4 / bytes)}; }

int BitsPerPass(int bytes, const Values& values) {
  return std::min(values["bpp"] == 0 ? 11 : values["bpp"], 8 * bytes);
}

std::vector<Knob> Knobs(int bytes) {
  std::vector<Knob> tile = NominalTile(std::bind_front(Scaled, bytes), "", bytes);
  tile[0].info.range = "1:24:1";
  return Joined(
      tile,
      {Choice("ld", "direct, warp-transposed or vectorised loads",
              {{"load_algorithm",
                {"cub::BLOCK_LOAD_DIRECT", "cub::BLOCK_LOAD_WARP_TRANSPOSE",
                 "cub::BLOCK_LOAD_VECTORIZE"}}}),
       Optional({.info = {"bpp", "0,8,9,10,12", 0, 12,
                          "bits per pass; 0: CUB's, which is 11, or 8 for 1-byte keys"},
                 .fields = {{"bits_per_pass"}},
                 .effective = std::bind_front(BitsPerPass, bytes)}),
       Optional(Choice("scan", "1: memoized raking in place of warp scans",
                       {{"scan_algorithm",
                         {"cub::BLOCK_SCAN_WARP_SCANS", "cub::BLOCK_SCAN_RAKING_MEMOIZE"}}}))});
}

// The histogram lies beside room for transposing it, or a tile of keys.
bool Fits(const Options& options, const Values& values) {
  const Tile tile = Scaled(options.item.bytes, values["tpb"], values["ipt"]);
  const bool transposed = values["ld"] == 1;
  const int buckets = 1 << BitsPerPass(options.item.bytes, values);
  const Tile histogram{tile.threads, (buckets + tile.threads - 1) / tile.threads};
  const int room = std::max(TransposedBytes(histogram, options.offset.bytes),
                            transposed ? TransposedBytes(tile, options.item.bytes) : 0);
  return (!transposed || tile.threads % 32 == 0) &&
         room + buckets * options.offset.bytes <= kMaxSharedBytes;
}

Symbols Kernels(const Options& options, const std::string& selector, bool /*lean*/) {
  const std::string parts = fmt::format(
      "warpsweep::Parts<{}, warpsweep::key, warpsweep::offset, cub::detail::topk::select::{}>",
      selector, options["op"]);
  const auto kernel = [&](const char* name, const std::string& operators) {
    return fmt::format(
        "cub::detail::topk::DeviceTopK{0}Kernel<{1}, const {2}*, {2}*, {3}{4}*, {4}*, {5}, {5}, "
        "{2}, {6}>",
        name, selector, "warpsweep::key", options.pairs() ? "const " : "", "warpsweep::value",
        "warpsweep::offset", operators);
  };
  return {fmt::format("&warpsweep::shape<{}>", parts), kernel("Histogram", parts + "::Extract"),
          kernel("", fmt::format("{0}::Extract, {0}::Identify", parts)),
          kernel("LastFilter", parts + "::Identify")};
}

Declaration Declare(const Options& options) {
  const bool largest = options["op"] == "max";
  std::vector<Buffer> buffers{Input("keys_in", "key", Elements, "KeyOfRandomBits"),
                              Output("keys_out", "key", Selected, "ClearsTheTally", Constant(0))};
  buffers[0].slack = SpareKeys;
  if (options.pairs()) {
    buffers.insert(buffers.end(), {Input("values_in", "value", Elements, "IndexBits"),
                                   Output("values_out", "value", Selected, "IsItsKeysValue")});
    buffers[2].moved = buffers[3].moved = Constant(0);
  }
  return {.header = "device_topk.cuh",
          .policy = "cub::detail::topk::topk_policy",
          .fallback = "cub::detail::topk::policy_selector_from_types<key>",
          .methods = {{.text = "{tpb} threads, {ipt} items, {ld}, {bpp} bits per pass"}},
          .knobs = Knobs(options.item.bytes),
          .legal = std::bind_front(Fits, options),
          .aliases = {{"key", options.item}},
          .scalars = {{"k", Selected}, Chance(), {"descending", Constant(largest ? 1 : 0)}},
          .buffers = buffers,
          .rounds = {{"keys_out", "FindsTheWorst"},
                     {"keys_in", fmt::format("AccountsForTheBetter<{}>", options.pairs())},
                     {"keys_out", "HasEnoughTies"}},
          .storage = [](const Workload& workload) { return Elements(workload) / 4; },
          .arguments = {{"offset", "k", "d.k"}},
          .call = fmt::format("cub::DeviceTopK::{}{}(keys_in, keys_out, {}items, k, tuned)",
                              largest ? "Max" : "Min", options.pairs() ? "Pairs" : "Keys",
                              options.pairs() ? "values_in, values_out, " : ""),
          .requirements =
              "cuda::execution::determinism::not_guaranteed, "
              "cuda::execution::output_ordering::unsorted",
          .quick = Quick{.kernels = std::bind_front(Kernels, options)}};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily(
      "topk",
      {.name = "topk",
       .description = "cub::DeviceTopK::MaxKeys, MinKeys and their forms for pairs",
       .options = KeyOptions("f32", {"op", {"max", "min"}}),
       .axes = {{.name = "k",
                 .values = "32,8192",
                 .min = 1,
                 .max = 1 << 30,
                 .whole = true,
                 .description = "how many keys are selected",
                 .edges = {100.0, 5000.0, 7.0, 500'001.0}},
                KeyEntropyAxis()},
       .unsigned_offsets = true,
       .cccl = {"topk", "", "min max o4"},
       .same_code = {"8721ba291d03f285", "f8e37069956c7c5d"}},
      Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::topk
