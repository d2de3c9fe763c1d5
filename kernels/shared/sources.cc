#include "kernels/shared/sources.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/embedded.h"
#include "core/error.h"
#include "core/hash.h"
#include "kernels/registry.h"

namespace warpsweep {

std::span<const EmbeddedFile> DeviceSources();

namespace {

std::string_view DeviceFile(std::string_view path) {
  const auto file = std::ranges::find(DeviceSources(), path, &EmbeddedFile::path);
  if (file == DeviceSources().end()) throw Failed("the device source {} is not built in", path);
  return file->text;
}

// Adds the project's headers that a text includes, directly or not.
void AddIncluded(std::string_view text, std::map<std::string, std::string>& headers) {
  constexpr std::string_view kInclude = "#include \"kernels/";
  for (size_t at = text.find(kInclude); at != std::string_view::npos;
       at = text.find(kInclude, at + 1)) {
    const size_t start = text.find('"', at) + 1;
    const std::string_view path = text.substr(start, text.find('"', start) - start);
    if (headers.emplace(path, DeviceFile(path)).second) AddIncluded(DeviceFile(path), headers);
  }
}

}  // namespace

Source GeneratedSource(const std::string& folder, std::string text) {
  Source source{.name = fmt::format("kernels/{}/generated.cu", folder), .text = std::move(text)};
  AddIncluded(source.text, source.headers);
  return source;
}

void AddSourceHashes(v1::Toolchain& toolchain) {
  constexpr size_t kDigits = 16;
  std::string all;
  for (const Family* family : Families()) {
    const FamilyInfo& info = family->info();
    const Source source = family->SourceOf(family->Normalize({}));
    std::string text = source.text;
    for (const auto& [name, header] : source.headers) text += header;
    std::string sha256 = Sha256(text).substr(0, kDigits);
    if (sha256 == info.same_code.now) sha256 = info.same_code.then;
    all += sha256;
    std::vector<std::string> ops{""};
    if (IsKnownByOp(*family))
      ops = std::ranges::find(info.options, "op", &OptionInfo::name)->values;
    for (const std::string& op : ops) {
      v1::Toolchain::FamilySource& hashed = *toolchain.add_families();
      hashed.set_kernel(info.name);
      hashed.set_op(op);
      hashed.set_sha256(sha256);
    }
  }
  toolchain.set_source_sha256(Sha256(all));
}

}  // namespace warpsweep
