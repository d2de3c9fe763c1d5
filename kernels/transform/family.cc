#include "kernels/shared/declare.h"

namespace warpsweep::declared::transform {
namespace {

constexpr const char* kAsynchronous = R"(
// CUB has one way to copy asynchronously for each generation of GPUs.
__host__ __device__ constexpr cub::TransformAlgorithm asynchronous(cuda::compute_capability cc) {
  if (cc >= cuda::compute_capability{9, 0}) return cub::TransformAlgorithm::ublkcp;
  if (cc >= cuda::compute_capability{8, 0}) return cub::TransformAlgorithm::ldgsts;
  return cub::TransformAlgorithm::prefetch;
}
)";

// The parameter `alg` has these values.
constexpr int kPrefetch = 0;
constexpr int kVectorized = 1;

Knob For(int algorithm, bool only, Knob knob) {
  knob.applies = [=](const Values& values) { return (values["alg"] == algorithm) == only; };
  return knob;
}

std::vector<Knob> Knobs() {
  return {Choice("alg", "prefetching, vector loads, or asynchronous copies",
                 {{"algorithm",
                   {"cub::TransformAlgorithm::prefetch", "cub::TransformAlgorithm::vectorized",
                    "asynchronous(cc)"}}}),
          Threads("128:1024:128", {"async_copy.threads_per_block", "prefetch.threads_per_block",
                                   "vectorized.threads_per_block"}),
          For(kVectorized, false,
              {{"bif", "8:96:4", 1, 256, "KiB in flight on each SM"},
               {{"min_bytes_in_flight", {}, 1024}}}),
          For(kVectorized, false,
              {{"unrl", "1:4:1", 1, 16, "the unroll factor"},
               {{"async_copy.unroll_factor"}, {"prefetch.unroll_factor"}}}),
          For(kPrefetch, true,
              {{"pref", "1:4:1", 1, 16, "the prefetch stride, in 32 bytes"},
               {{"prefetch.prefetch_byte_stride", {}, 32}}}),
          For(kVectorized, true, Items("4,8,16,32", "vectorized.items_per_thread")),
          For(kVectorized, true,
              Choice("ipv", "log2 of the items per vector load",
                     {{"vectorized.vec_size", {"1", "2", "4", "8", "16"}}}))};
}

Declaration Declare(const Options& options) {
  Declaration declaration{
      .header = "device_transform.cuh",
      .tuning = "tuning_transform.cuh",
      .policy = "cub::TransformPolicy",
      .knobs = Knobs(),
      .legal =
          [](const Values& values) {
            return values["tpb"] % 128 == 0 &&
                   (values["alg"] != kVectorized || values["ipt"] % (1 << values["ipv"]) == 0);
          },
      .scalars = {{"inputs", Constant(std::stoi(options["inputs"]))}},
      .arguments = {{"Op", "op", "SumPlusOne<item>{}", true}},
      .preamble = kAsynchronous};
  std::vector<std::string> names;
  for (int input = 1; input <= std::stoi(options["inputs"]); ++input) {
    names.push_back(fmt::format("in{}", input));
    declaration.buffers.push_back(
        Input(names.back(), "item", Elements, fmt::format("Operand<{}>", input)));
  }
  declaration.buffers.push_back(Output("out", "item", Elements, "IsSumPlusOne"));
  declaration.fallback = fmt::format(
      "cub::detail::transform::policy_selector_from_types<false, true, cuda::std::tuple<{}>, "
      "item*>",
      Join(std::vector<std::string>(names.size(), "const item*")));
  declaration.call = fmt::format(
      "cub::DeviceTransform::Transform(cuda::std::make_tuple({}), out, items, op, tuned)",
      Join(names));
  return declaration;
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("transform",
                              {.name = "transform",
                               .description = "cub::DeviceTransform::Transform",
                               .options = {TypeOption(), {"inputs", {"2", "1", "3"}}},
                               .kernels_together = 20},
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::transform
