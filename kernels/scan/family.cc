#include "kernels/shared/declare.h"

namespace warpsweep::declared::scan {
namespace {

constexpr const char* kLookback = "lookback";
constexpr const char* kLookahead = "lookahead";

// This is CUB's own test of whether look-ahead is safe, which our selector would otherwise bypass.
constexpr const char* kGuard = R"(
template <class In, class Out>
__host__ __device__ constexpr bool can_look_ahead(cuda::compute_capability cc, cub::ScanLookaheadPolicy wanted) {
  cub::detail::scan::policy_selector guard{};
  guard.input_value_size = sizeof(item);
  guard.input_value_alignment = guard.output_value_alignment = alignof(item);
  guard.accum_size = sizeof(accumulator);
  guard.accum_alignment = alignof(accumulator);
  guard.input_contiguous = thrust::is_contiguous_iterator_v<In>;
  guard.output_contiguous = thrust::is_contiguous_iterator_v<Out>;
  guard.input_trivially_copyable = guard.output_trivially_copyable = cuda::is_trivially_copyable_v<item>;
  guard.output_default_constructible = cuda::std::is_default_constructible_v<item>;
  return guard.can_use_lookahead(cc, wanted);
}
)";

std::vector<Method> Methods() {
  return {
      {.name = kLookback,
       .text = "lookback: {tpb} threads, {ipt} items, {trp}, {ld}, {dcid} {ns} ns after {l2w} ns",
       .statements = {"policy = {cub::ScanAlgorithm::lookback, {}, {}};",
                      "policy.lookback.scan_algorithm = cub::BLOCK_SCAN_WARP_SCANS;"},
       .used = "policy.algorithm == cub::ScanAlgorithm::lookback"},
      {.name = kLookahead,
       .text = "lookahead: {wrps} warps, {ipt} items, {lbi} look-ahead items, look-ahead stages "
               "{lbs}, block-index stages {bis}",
       .statements = {"policy = {cub::ScanAlgorithm::lookahead, {}, {}};"},
       .used = "policy.algorithm == cub::ScanAlgorithm::lookahead",
       .guard = "can_look_ahead<In, Out>(cc, policy.lookahead)",
       // Compilers before CUDA 13.4 generate wrong code for sm_120, so CUB turns it off.
       .runs_on = [](int arch, int cuda) { return arch >= 90 && (arch != 120 || cuda >= 1304); },
       .needs = "sm_90 or later (sm_120 from CUDA 13.4)"}};
}

std::vector<Knob> Knobs(const Fold& fold) {
  Knob transposed = Transposed(/*stores=*/true, "lookback.");
  transposed.words = {"direct", "warp-transposed"};
  std::vector<Knob> back =
      Joined(WithDelays(fold.TileKnobs("lookback."), {"lookback.lookback_delay"}),
             {transposed, LoadModifier(/*read_only=*/false, "lookback.")});
  std::vector<Knob> ahead{
      {{"wrps", "1:8:1", 1, 14, "warps that reduce, and as many that scan"},
       {{"lookahead.reduce_and_scan_warps"}}},
      {{"lbi", "1:8:1", 1, 32, "look-ahead items per thread"},
       {{"lookahead.lookahead_items_per_thread"}}},
      {.info = {"ipt", "8:256:8", 2, 512, "items per thread, plus one"},
       .fields = {{"lookahead.items_per_thread"}},
       .effective = [](const Values& values) { return values["ipt"] - 1; },
       .nominal = "policy.lookahead.items_per_thread + 1"},
      {{"lbs", "-2:2:1", -8, 8, "look-ahead stages; if not positive, added to the pipeline's"},
       {{"lookahead.lookahead_stages"}}},
      {{"bis", "-2:2:1", -8, 8, "block-index stages; if not positive, added to the pipeline's"},
       {{"lookahead.block_idx_stages"}}}};
  for (Knob& knob : back) knob.method = kLookback;
  for (Knob& knob : ahead) knob.method = kLookahead;
  return Joined(back, ahead);
}

bool Fits(const Fold& fold, int item_bytes, const Values& values) {
  const int sum_bytes = fold.accumulator.bytes;
  if (values.method() != kLookahead) {
    const Tile tile = fold.Scaled(values["tpb"], values["ipt"]);
    // The kernel needs 16 bytes beside a transposed tile.
    return tile.threads != 0 &&
           (values["trp"] == 0 ||
            (tile.threads % 32 == 0 && TransposedBytes(tile, sum_bytes) + 16 <= kMaxSharedBytes));
  }
  // CUB demands that a pipeline of one stage fits (smem_for_stages): a tile, the partial sums, and
  // for each stage of the four resources its data and two 8-byte barriers.
  const int warps = values["wrps"];
  const int bytes = (32 * warps * (values["ipt"] - 1) * item_bytes + 16 + 16) +
                    (33 * warps * sum_bytes + 16) + std::max(1, values["bis"]) * (16 + 16) +
                    std::max(1, values["lbs"]) * (sum_bytes + 16);
  return bytes <= kMaxSharedBytes;
}

Symbols Kernels(const Options& options, const std::string& selector, bool /*lean*/) {
  const Fold fold(options);
  const char* item = options.item.c_name;
  const char* accumulator = fold.accumulator.c_name;
  const std::string leading =
      fmt::format("{0}, const {1}*, {1}*, cub::ScanTileState<{2}>", selector, item, accumulator);
  const std::string init = options["inclusive"] == "true"
                               ? "cub::NullType"
                               : fmt::format("cub::detail::InputValue<{}>", item);
  return {fmt::format("&warpsweep::policy<{}>", selector),
          fmt::format("cub::detail::scan::DeviceScanInitKernel<{}, {}>", leading, accumulator),
          fmt::format("cub::detail::scan::DeviceScanKernel<{}, {}, {}, {}, {}, false>", leading,
                      fold.functor, init, options.offset.c_name, accumulator),
          "&warpsweep::settings", fmt::format("&warpsweep::tile_states<{}>", accumulator)};
}

Declaration Declare(const Options& options) {
  const Fold fold(options, /*prefixes=*/true);
  const bool inclusive = options["inclusive"] == "true";
  const bool takes_identity = options.custom() && !inclusive;
  return {
      .header = "device_scan.cuh",
      .policy = "cub::ScanPolicy",
      .fallback = "cub::detail::scan::policy_selector_from_types<In, Out, accumulator, offset, op>",
      .methods = Methods(),
      .knobs = Knobs(fold),
      .legal = std::bind_front(Fits, fold, options.item.bytes),
      .scalars = {{"inclusive", Constant(inclusive ? 1 : 0)}},
      .buffers = {Input("in", "item", Elements, fold.Ruled("Term")),
                  Output("out", "item", Elements, fold.Ruled("FollowsFromTheLast"))},
      .storage = [](const Workload& workload) { return Elements(workload) / 12; },
      .arguments =
          takes_identity ? std::vector<Argument>{{"item", "identity"}} : std::vector<Argument>(),
      .call = fmt::format("cub::DeviceScan::{}clusive{}{}, items, tuned)", inclusive ? "In" : "Ex",
                          options.custom() ? "Scan(in, out, op{}" : "Sum(in, out",
                          takes_identity ? ", identity" : ""),
      .preamble = fold.preamble + "using In = const item*;\nusing Out = item*;\n",
      .exported = {"class In = const item*, class Out = item*", "In, Out",
                   fold.exported.preamble + kGuard},
      .quick = Quick{.kernels = std::bind_front(Kernels, options),
                     .support = [=](int /*arch*/) { return Symbols{fold.Describer()}; }}};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily(
      "scan",
      {.name = "scan",
       .description =
           "cub::DeviceScan::ExclusiveSum, InclusiveSum and their forms with an operator",
       .options = {{"type", ItemTypeNames()},
                   OffsetOption(),
                   {"op", {"sum"}},
                   {"inclusive", {"false", "true"}}},
       .wide_size = uint64_t{1} << 32,
       .unsigned_offsets = true,
       .takes_source = true,
       .twins = Twins::kAll,
       .cccl = {"scan", "", "1B 2B 4B 8B inclusive o4"},
       .same_code = {"0b5c102f4f7436cb", "7075e17db6258374"}},
      Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::scan
