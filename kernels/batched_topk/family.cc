#include "kernels/shared/declare.h"

namespace warpsweep::declared::batched_topk {
namespace {

std::vector<AxisInfo> Axes() {
  return {{.name = "k",
           .values = "8,128",
           .min = 1,
           .max = 8192,
           .whole = true,
           .description = "how many keys each segment keeps",
           .edges = {7.0, 1.0, 8192.0, 100.0}},
          {.name = "fill",
           .values = "0.6,1",
           .max = 1,
           .description = "the length of every segment, as a share of the bound",
           .edges = {0.613, 1.0, 0.1}},
          KeyEntropyAxis()};
}

// CUB takes the last of its six policies whose tile holds the bound.
int UsualWorker(int bound) {
  return bound <= 256    ? 5
         : bound <= 1024 ? 4
                         : 4 - std::countr_zero(static_cast<unsigned>(bound) / 1024);
}

Declaration Declare(const Options& options) {
  const int bound = std::stoi(options["bound"]);
  const Measure length = [=](const Workload& workload) {
    return std::clamp<uint64_t>(Share("fill")(workload) * bound / kWholeShare, 1,
                                Elements(workload));
  };
  const Measure k = [=](const Workload& each) { return std::min(Number("k")(each), length(each)); };
  const Measure segments = [=](const Workload& each) { return Elements(each) / length(each); };
  const std::string part = fmt::format("worker_per_segment_policies[{}]", UsualWorker(bound));
  return {
      .header = "device_batched_topk.cuh",
      .tuning = "tuning_batched_topk.cuh",
      .policy = "cub::detail::batched_topk::batched_topk_policy",
      .fallback = "cub::detail::batched_topk::policy_selector",
      .part = part + ".",
      .knobs = {Items("1:32:1"), Threads("64:1024:32"), Transposed(/*stores=*/true)},
      // The epilogue serves only segments that no tile holds, but it would take shared memory.
      .statements =
          {fmt::format("policy.{}.epilogue.items_per_thread = 1;", part),
           fmt::format(
               "for (auto& worker : policy.worker_per_segment_policies) worker = policy.{};",
               part)},
      .legal =
          [=, bytes = options.item.bytes](const Values& values) {
            const int tile = values["tpb"] * values["ipt"];
            return tile >= bound && tile <= 2 * bound &&
                   TileFits(values["tpb"], values["ipt"], bytes);
          },
      .aliases = {Pointer("source", "const item*"), Pointer("target", "item*")},
      .scalars = {Chance(),
                  {"length", length},
                  {"k", k},
                  {"largest", Constant(options["op"] == "max" ? 1 : 0)}},
      .buffers = {Hidden(Input("in", "item", Elements, "RandomBits")),
                  Hidden(Output("out", "item",
                                [=](const Workload& each) { return segments(each) * k(each); })),
                  Input("sources", "source", segments, "SegmentIn"),
                  Input("targets", "target", segments, "TopOut", "HoldsTheTop")},
      .arguments = {{"int", "length", "d.length"}, {"int", "k", "d.k"}},
      .call = fmt::format(
          "k < 1 || k > length || length > {0} ? cudaErrorInvalidValue : "
          "cub::DeviceBatchedTopK::{1}Keys(sources, targets, cuda::args::immediate{{length, "
          "cuda::args::bounds<1, {0}>()}}, cuda::args::immediate{{k, cuda::args::bounds<1, "
          "{0}>()}}, cuda::args::immediate{{std::int64_t{{items / length}}}}, tuned)",
          bound, options["op"] == "max" ? "Max" : "Min"),
      .requirements =
          "cuda::execution::determinism::not_guaranteed, cuda::execution::tie_break::unspecified, "
          "cuda::execution::output_ordering::unsorted",
      .blind_on_host = true};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("batched_topk",
                              {.name = "batched-topk",
                               .description = "cub::DeviceBatchedTopK::MaxKeys and MinKeys",
                               .options = {TypeOption(),
                                           {"op", {"max", "min"}},
                                           {"bound", {"1024", "256", "512", "2048", "4096"}}},
                               .axes = Axes(),
                               .sizes = {1 << 20, 1 << 26},
                               .kernels_together = 20},
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::batched_topk
