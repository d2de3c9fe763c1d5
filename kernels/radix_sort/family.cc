#include "kernels/shared/declare.h"

namespace warpsweep::declared::radix_sort {
namespace {

constexpr int kDigits = 256;

// This follows CUB's scale_reg_bound.
Tile Scaled(int bytes, int threads, int items) {
  return FitTile(threads, std::max(1, items * 4 / std::max(4, bytes)), bytes);
}

std::vector<Knob> Knobs(int bytes) {
  std::vector<Knob> tile =
      NominalTile(std::bind_front(Scaled, bytes), "onesweep.", std::max(4, bytes));
  // CCCL's range would stop at 12 items of 8 bytes, short of the best.
  if (bytes == 8) tile[0].info.range = "6:48:2";
  return Joined(
      tile,
      {Optional(
           Choice("rank", "match with early counts, the same by atomic or, or plain match",
                  {{"onesweep.rank_algorithm",
                    {"cub::RADIX_RANK_MATCH_EARLY_COUNTS_ANY",
                     "cub::RADIX_RANK_MATCH_EARLY_COUNTS_ATOMIC_OR", "cub::RADIX_RANK_MATCH"}}})),
       Optional(Choice("scan", "memoized raking, raking or warp scans",
                       {{"onesweep.scan_algorithm",
                         {"cub::BLOCK_SCAN_RAKING_MEMOIZE", "cub::BLOCK_SCAN_RAKING",
                          "cub::BLOCK_SCAN_WARP_SCANS"}}})),
       Optional({"htpb", "0,256,512,1024", 0, 1024, "threads of the histogram pass; 0: CUB's"},
                "histogram.threads_per_block"),
       Optional({"hipt", "0,4,8,32", 0, 64, "its items per thread; 0: CUB's"},
                "histogram.items_per_thread"),
       Optional({"hprt", "0,2,4", 0, 32, "its private histograms; 0: CUB's"},
                "histogram.private_partitions")});
}

// Ranking takes a histogram for each warp, and then gives its room to the tile.
bool Fits(const Options& options, const Values& values) {
  const Tile tile = Scaled(options.widest(), values["tpb"], values["ipt"]);
  const int warps = tile.threads / 32;
  const int ranking = (values["rank"] == 1 ? 2 * warps : warps + 1) * kDigits * 4 +
                      (values["scan"] == 2 ? 4 : 5) * tile.threads;
  const int sweep = std::max(ranking, tile.threads * tile.items * options.widest()) +
                    kDigits * options.offset.bytes;
  const int counters = options.item.bytes * kDigits * values["hprt"] * 4;
  return tile.threads % 32 == 0 && std::max(sweep, counters) <= kMaxSharedBytes;
}

// Names CUB's kernels for one selector.
struct Names {
  const Options& options;
  std::string selector;

  std::string Plain(const char* name, const std::string& arguments) const {
    return fmt::format("cub::detail::radix_sort::{}Kernel<{}, {}>", name, selector, arguments);
  }

  std::string Typed(const char* name, bool values, const char* before = "",
                    const char* after = "") const {
    return Plain(name,
                 fmt::format("{}cub::SortOrder::{}, warpsweep::key, {}warpsweep::offset{}", before,
                             options["order"] == "descending" ? "Descending" : "Ascending",
                             values ? "warpsweep::value, " : "", after));
  }
};

// While screening, the variants that leave the histogram pass as it is share its kernel.
Symbols Kernels(const Options& options, const std::string& selector, bool lean) {
  const Names names{options, selector};
  Symbols symbols{fmt::format("&warpsweep::policy<{}>", selector),
                  names.Typed("DeviceRadixSortOnesweep", true, "", ", int")};
  if (!lean) symbols.push_back(names.Typed("DeviceRadixSortHistogram", false));
  return symbols;
}

Symbols SharedKernels(const Options& options, int arch) {
  const Names names{options, "warpsweep::Default"};
  Symbols symbols{names.Typed("DeviceRadixSortHistogram", false),
                  names.Typed("DeviceRadixSortSingleTile", true),
                  names.Plain("DeviceRadixSortExclusiveSum", "warpsweep::offset"),
                  names.Plain("DeviceRadixSortInit", "int, warpsweep::offset"),
                  names.Plain("DeviceRadixSortInit", "int, int")};
  // Before sm_90, the base sorts short keys in several passes.
  if (arch < 90 && options.item.bytes < 4) {
    symbols.push_back(names.Plain("RadixSortScanBins", "warpsweep::offset"));
    for (const char* alternative : {"false, ", "true, "}) {
      symbols.push_back(names.Typed("DeviceRadixSortUpsweep", false, alternative));
      symbols.push_back(names.Typed("DeviceRadixSortDownsweep", true, alternative));
    }
  }
  return symbols;
}

Declaration Declare(const Options& options) {
  const bool descending = options["order"] == "descending";
  std::vector<Buffer> buffers{
      Input("keys_in", "key", Elements, "KeyOfRandomBits"),
      Output("keys_out", "key", Elements, fmt::format("IsInOrder<{}>", options.pairs()))};
  if (options.pairs()) {
    buffers.insert(buffers.end(), {Input("values_in", "value", Elements, "IndexBits"),
                                   Output("values_out", "value", Elements, "IsStable")});
  }
  Quick quick{.kernels = std::bind_front(Kernels, options),
              .support = std::bind_front(SharedKernels, options),
              .lean = [](const Values& v) { return v["htpb"] + v["hipt"] + v["hprt"] == 0; }};
  // The upsweep kernel has a lambda with no annotation.
  if (options.item.bytes < 4) quick.options = {"--device-as-default-execution-space"};
  return {
      .header = "device_radix_sort.cuh",
      .policy = "cub::RadixSortPolicy",
      .fallback = "cub::detail::radix_sort::policy_selector_from_types<key, value, offset>",
      .methods = {{.text = "{tpb} threads, {ipt} items"}},
      .knobs = Knobs(options.widest()),
      .statements = {"policy.algorithm = cub::RadixSortAlgorithm::onesweep;",
                     "policy.onesweep.store_algorithm = cub::RADIX_SORT_STORE_DIRECT;",
                     "policy.onesweep.rank_private_partitions = 1;",
                     "policy.onesweep.radix_bits = 8;"},
      .legal = std::bind_front(Fits, options),
      .aliases = {{"key", options.item}},
      .scalars = {Chance(), {"descending", Constant(descending ? 1 : 0)}},
      .buffers = buffers,
      // A sort keeps a third copy, and a kilobyte for each tile.
      .storage =
          [bytes = options.item.bytes + options.value.bytes](const Workload& workload) {
            return Elements(workload) * bytes + std::min<uint64_t>(Elements(workload), 1 << 28) * 2;
          },
      .call =
          fmt::format("cub::DeviceRadixSort::Sort{}{}(keys_in, keys_out, {}items, 0, {}, tuned)",
                      options.pairs() ? "Pairs" : "Keys", descending ? "Descending" : "",
                      options.pairs() ? "values_in, values_out, " : "", 8 * options.item.bytes),
      .quick = quick};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily(
      "radix_sort",
      {.name = "radix-sort",
       .description = "cub::DeviceRadixSort::SortKeys and SortPairs, by onesweep with 8-bit digits",
       .options = KeyOptions("u32", {"order", {"ascending", "descending"}}),
       .axes = {KeyEntropyAxis()},
       .unsigned_offsets = true,
       .cccl = {"radix_sort", "", "descending o4"},
       .same_code = {"91bfce0a511f65f7", "bac37579426efccd"}},
      Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::radix_sort
