#include "kernels/sum/options.h"

#include <algorithm>
#include <limits>

#include "core/error.h"
#include "core/units.h"

namespace warpsweep::sum {

Options::Options(const v1::Problem& problem)
    : type(FindItemType(problem.options().at("type"))),
      offset_bytes(problem.options().at("offset") == "8" ? 8 : 4) {}

std::vector<OptionInfo> OptionInfos() {
  return {{"type", ItemTypeNames()}, {"offset", {"4", "8"}}, {"op", {"sum"}}};
}

std::vector<uint64_t> Sizes(const Options& options, const std::vector<uint64_t>& asked) {
  if (asked.empty()) return {1 << 16, 1 << 20, 1 << 24, 1 << 28};
  const uint64_t largest = std::ranges::max(asked);
  if (options.offset_bytes == 4 && largest > std::numeric_limits<uint32_t>::max()) {
    throw BadInput("size {} does not fit a 4-byte offset; add --offset 8", FormatSize(largest));
  }
  return asked;
}

Tile ScaledTile(const Options& options, const v1::Variant& variant) {
  const int bytes = options.accumulator_bytes();
  const int items = std::max(1, IntParam(variant, "ipt") * 4 / bytes);
  const int fitting = (kMaxSharedBytes / (bytes * items) + 31) / 32 * 32;
  return {std::min(IntParam(variant, "tpb"), fitting), items};
}

ParameterInfo ItemsParameter() {
  return {"ipt", "7:24:1", 1, 128, "items per thread, nominal for 4-byte items"};
}

ParameterInfo ThreadsParameter() {
  return {"tpb", "128:1024:32", 32, 1024, "threads per block, nominal for 4-byte items"};
}

Policy BasePolicy(const Options& options) {
  const std::string selector =
      fmt::format("warpsweep::Default<{}, {}>", options.type.c_name, options.offset_type());
  return {.text = "CUB's default", .selector = selector, .search_selector = selector};
}

}  // namespace warpsweep::sum
