#include "kernels/common.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/embedded.h"
#include "core/hash.h"

namespace warpsweep {

std::span<const EmbeddedFile> DeviceSources();

OptionInfo OffsetOption() { return {"offset", {"4", "8"}}; }

int OffsetBytes(const v1::Problem& problem) {
  return problem.options().at("offset") == "8" ? 8 : 4;
}

const char* OffsetType(const v1::Problem& problem) {
  return OffsetBytes(problem) == 8 ? "unsigned long long" : "unsigned";
}

ParameterInfo ItemsParameter() {
  return {"ipt", "7:24:1", 1, 128, "items per thread, nominal for 4-byte items"};
}

ParameterInfo ThreadsParameter() {
  return {"tpb", "128:1024:32", 32, 1024, "threads per block, nominal for 4-byte items"};
}

ParameterInfo Optional(std::string name, std::string range, int max, std::string description) {
  return {std::move(name), std::move(range), 0, max, std::move(description), false, true};
}

int OptionalParam(const v1::Variant& variant, const std::string& name) {
  return variant.params().fields().contains(name) ? IntParam(variant, name) : 0;
}

Tile FitTile(int threads, int items, int item_bytes) {
  return {std::min(threads, (kMaxSharedBytes / (item_bytes * items) + 31) / 32 * 32), items};
}

Policy FixedPolicy(std::string text, const std::string& selector, std::string shape) {
  return {.text = std::move(text),
          .selector = selector,
          .search_selector = selector,
          .shape = std::move(shape)};
}

Source DeviceSource(const std::string& folder, const ItemType& type) {
  Source source{.name = fmt::format("kernels/{}/device.cuh", folder)};
  if (*type.header != 0) source.text = fmt::format("#include <{}>\n", type.header);
  for (const EmbeddedFile& file : DeviceSources()) {
    if (file.path == source.name) source.text += file.text;
    if (!file.path.ends_with("/device.cuh")) source.headers.emplace(file.path, file.text);
  }
  return source;
}

std::string DeviceSourcesSha256() {
  std::string all;
  for (const EmbeddedFile& file : DeviceSources()) all += file.text;
  return Sha256(all);
}

}  // namespace warpsweep
