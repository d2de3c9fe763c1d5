#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/sum/options.h"

namespace warpsweep::scan {
namespace {

// By dcid.
constexpr std::array kDelays{"no_delay",
                             "fixed_delay",
                             "exponential_backoff",
                             "exponential_backoff_jitter",
                             "exponential_backoff_jitter_window",
                             "exponential_backon_jitter_window",
                             "exponential_backon_jitter",
                             "exponential_backon"};

FamilyInfo Info() {
  const AlgorithmInfo lookback{
      .name = "lookback",
      .parameters = {
          sum::ItemsParameter(),
          sum::ThreadsParameter(),
          {"ns", "0:2048:4", 0, 100'000, "delay between polls, in nanoseconds", true},
          {"dcid", "0:7:1", 0, kDelays.size() - 1, "delay algorithm"},
          {"l2w", "0:1200:5", 0, 100'000, "delay before the first poll, in nanoseconds", true},
          {"trp", "0:1:1", 0, 1, "1: warp-transposed loads and stores"},
          {"ld", "0:1:1", 0, 1, "1: LOAD_CA"},
      }};
  const AlgorithmInfo lookahead{
      .name = "lookahead",
      .parameters =
          {
              {"wrps", "1:8:1", 1, 14, "warps that reduce, and as many that scan"},
              {"lbi", "1:8:1", 1, 32, "look-ahead items per thread"},
              {"ipt", "8:256:8", 2, 512, "items per thread, plus one"},
              {"lbs", "-2:2:1", -8, 8,
               "look-ahead stages; if not positive, added to the pipeline's"},
              {"bis", "-2:2:1", -8, 8,
               "block-index stages; if not positive, added to the pipeline's"},
          },
      // CUB turns it off on sm_120, for which compilers before CUDA 13.4 generate wrong code.
      .runs_on = [](int arch) { return arch >= 90 && arch != 120; },
      .needs = "sm_90 or later, other than sm_120"};
  return {.name = "scan",
          .description = "cub::DeviceScan::ExclusiveSum",
          .source = "kernels/scan/device.cuh",
          .options = sum::OptionInfos(),
          .algorithms = {lookback, lookahead}};
}

std::optional<Policy> Lookback(const sum::Options& options, const v1::Variant& variant) {
  const sum::Tile tile = sum::ScaledTile(options, variant);
  const bool transposed = IntParam(variant, "trp") != 0;
  if (transposed) {
    // BlockExchange pads a tile against bank conflicts where the items are a power of two. The
    // kernel needs 16 bytes beside it.
    const int items = tile.threads * tile.items;
    const bool padded = tile.items > 4 && std::has_single_bit(static_cast<unsigned>(tile.items));
    const int bytes = (items + (padded ? items / 32 : 0)) * options.accumulator_bytes() + 16;
    if (tile.threads % 32 != 0 || bytes > sum::kMaxSharedBytes) return std::nullopt;
  }
  const bool cache_all = IntParam(variant, "ld") != 0;
  const int dcid = IntParam(variant, "dcid");
  const auto ns = static_cast<uint32_t>(dcid == 0 ? 0 : IntParam(variant, "ns"));
  const auto l2w = static_cast<uint32_t>(IntParam(variant, "l2w"));
  const std::string compiled = fmt::format("warpsweep::Lookback<{}, {}, {}, {}, {}", tile.threads,
                                           tile.items, transposed, cache_all, dcid);
  return Policy{
      .text = fmt::format("lookback: {} threads, {} items, {}, {}, {} {} ns after {} ns",
                          tile.threads, tile.items, transposed ? "warp-transposed" : "direct",
                          cache_all ? "LOAD_CA" : "LOAD_DEFAULT", kDelays.at(dcid), ns, l2w),
      .selector = fmt::format("{}, {}, {}>", compiled, ns, l2w),
      .search_selector = compiled + ", warpsweep::kAtRunTime, warpsweep::kAtRunTime>",
      .settings = {ns, l2w},
      .shape = fmt::format("{}x{}", tile.threads, tile.items)};
}

std::optional<Policy> Lookahead(const sum::Options& options, const v1::Variant& variant) {
  const int warps = IntParam(variant, "wrps");
  const int items = IntParam(variant, "ipt") - 1;
  const int ahead = IntParam(variant, "lbi");
  const int ahead_stages = IntParam(variant, "lbs");
  const int index_stages = IntParam(variant, "bis");

  // CUB demands that a pipeline of one stage fits (smem_for_stages): a tile, the partial sums, and
  // for each stage of the four resources its data and two 8-byte barriers.
  const int sum_bytes = options.accumulator_bytes();
  const int bytes = (32 * warps * items * options.type.bytes + 16 + 16) +
                    (33 * warps * sum_bytes + 16) + std::max(1, index_stages) * (16 + 16) +
                    std::max(1, ahead_stages) * (sum_bytes + 16);
  if (bytes > sum::kMaxSharedBytes) return std::nullopt;

  const std::string values =
      fmt::format("{}, {}, {}, {}, {}", warps, items, ahead, ahead_stages, index_stages);
  const std::string selector = fmt::format("warpsweep::Lookahead<{}>", values);
  return Policy{.text = fmt::format("lookahead: {} warps, {} items, {} look-ahead items, "
                                    "look-ahead stages {}, block-index stages {}",
                                    warps, items, ahead, ahead_stages, index_stages),
                .selector = selector,
                .search_selector = selector,
                .shape = values};
}

class Scan : public Family {
 public:
  Scan() : Family(Info()) {}

  std::vector<uint64_t> Sizes(const v1::Problem& problem,
                              const std::vector<uint64_t>& asked) const override {
    const sum::Options options(problem);
    std::vector<uint64_t> sizes = sum::Sizes(options, asked);
    if (asked.empty() && options.offset_bytes == 8) sizes.push_back(uint64_t{1} << 32);
    return sizes;
  }

  std::optional<Policy> Resolve(const v1::Problem& problem,
                                const v1::Variant& variant) const override {
    const sum::Options options(problem);
    if (variant.name() == kBase) return sum::BasePolicy(options);
    return variant.algorithm() == "lookahead" ? Lookahead(options, variant)
                                              : Lookback(options, variant);
  }

  std::vector<std::string> Symbols(const v1::Problem& problem,
                                   const std::string& selector) const override {
    const sum::Options options(problem);
    const std::string item = options.type.c_name;
    const std::string accumulator = fmt::format("warpsweep::Accumulator<{}>", item);
    const std::string leading =
        fmt::format("{0}, const {1}*, {1}*, cub::ScanTileState<{2}>", selector, item, accumulator);
    return {
        fmt::format("&warpsweep::policy<{}>", selector),
        fmt::format("cub::detail::scan::DeviceScanInitKernel<{}, {}>", leading, accumulator),
        fmt::format("cub::detail::scan::DeviceScanKernel<{}, cuda::std::plus<>, "
                    "cub::detail::InputValue<{}>, {}, {}, false>",
                    leading, item, options.offset_type(), accumulator),
        "&warpsweep::settings",
    };
  }
};

}  // namespace

const Family& GetFamily() {
  static const Scan kFamily;
  return kFamily;
}

}  // namespace warpsweep::scan
