#include "capture/folder.h"

#include <google/protobuf/util/json_util.h>

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/text.h"
#include "formats/file.h"
#include "formats/json.h"
#include "os/paths.h"

namespace warpsweep::capture {
namespace {

constexpr const char* kManifest = "capture.json";

}  // namespace

void WriteManifest(const v1::Capture& capture, const std::filesystem::path& folder) {
  ReplaceFile(folder / kManifest, Dump(ToJson(capture)));
}

std::optional<v1::Capture> ReadManifest(const std::filesystem::path& folder) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(folder, ignored)) return std::nullopt;
  const std::filesystem::path path = folder / kManifest;
  if (!std::filesystem::exists(path, ignored)) {
    throw BadInput(
        "{} is a folder with no {}; name a spec, or a folder that `warpsweep capture` wrote",
        Quote(folder.string()), kManifest);
  }
  v1::Capture capture;
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  const auto status =
      google::protobuf::util::JsonStringToMessage(ReadTextFile(path), &capture, options);
  if (!status.ok()) {
    throw BadInput("{} is damaged ({}); capture the program again", path.string(),
                   OneLine(std::string(status.message()), 200));
  }
  if (capture.version() != 1) {
    throw BadInput("{} has version {}, and this release reads version 1", path.string(),
                   capture.version());
  }
  for (v1::CapturedKernel& kernel : *capture.mutable_kernels()) {
    if (!(kernel.share() >= 0 && kernel.share() <= 1))
      throw BadInput("{}: the share of {} is not from 0 to 1", path.string(), Quote(kernel.name()));
    if (!kernel.spec().empty()) kernel.set_spec(folder / kernel.spec());
  }
  return capture;
}

}  // namespace warpsweep::capture
