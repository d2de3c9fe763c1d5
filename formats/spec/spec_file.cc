#include "formats/spec/spec_file.h"

#include "formats/file.h"
#include "formats/spec/t1_reader.h"
#include "formats/spec/toml_reader.h"
#include "formats/spec/values.h"
#include "os/paths.h"
#include "spec/constraints.h"

namespace warpsweep {
namespace {

constexpr size_t kMaxSpecBytes = size_t{1} << 20;

// A T1 file's defaults are only hints, so those that its conditions rule out are dropped.
void DropInvalidBase(v1::KernelSpec& message) {
  const spec::Scope scope(message);
  const spec::Constraints constraints(message, scope);
  spec::Constraints::Choices choices;
  for (const v1::SpecParameter& parameter : message.parameters()) {
    std::vector<spec::Object>& values = choices.emplace_back();
    const auto add = [&](const google::protobuf::Value& value) {
      values.push_back(scope.ToObject(
          choices.size() - 1, spec::At(parameter.where(), [&] { return FromProto(value); })));
    };
    if (parameter.has_base()) add(parameter.base());
    for (int i = 0; !parameter.has_base() && i < parameter.values_size(); ++i)
      add(parameter.values(i));
  }
  if (constraints.Count(choices) != 0) return;
  for (v1::SpecParameter& parameter : *message.mutable_parameters()) parameter.clear_base();
}

}  // namespace

LoadedSpec ReadSpec(const std::string& path, SpecUse use) {
  return ParseSpec(ReadTextFile(path, kMaxSpecBytes), path, use);
}

LoadedSpec ParseSpec(std::string_view text, const std::string& path, SpecUse use) {
  const std::string file = Printable(path, 250);
  const size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) throw BadInput("{}: it is empty; see docs/spec.md", file);
  if (text.find('\0') != std::string_view::npos) {
    throw BadInput("{}: it is binary or UTF-16; save it in UTF-8", file);
  }
  v1::KernelSpec message;
  message.set_where(file);
  message.set_name(spec::ToSpecName(std::filesystem::path(path).stem().string()));
  spec::Assets assets(std::filesystem::path(path).parent_path(), message);
  const bool space_only = use == SpecUse::kSpaceOnly;
  const bool t1 = text[start] == '{';
  if (t1) {
    ReadT1Spec(spec::ParseJson(text, file), space_only, assets, message);
    DropInvalidBase(message);
  } else {
    ReadTomlSpec(spec::ParseToml(text, file), space_only, assets, message);
  }
  Blobs blobs = assets.Finish();
  return {Spec(std::move(message)), std::move(blobs), t1, assets.Paths()};
}

void PlaceBlobs(const Spec& spec, const Blobs& blobs, const std::filesystem::path& folder) {
  ReplaceFile(folder / spec.problem().spec_sha256(), spec.Blob());
  for (const auto& [sha256, blob] : blobs) {
    if (std::filesystem::exists(folder / sha256)) continue;
    if (blob.file.empty()) {
      ReplaceFile(folder / sha256, blob.bytes);
    } else {
      std::filesystem::create_symlink(std::filesystem::absolute(blob.file), folder / sha256);
    }
  }
}

}  // namespace warpsweep
