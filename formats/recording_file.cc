#include "formats/recording_file.h"

#include <google/protobuf/util/field_mask_util.h>
#include <google/protobuf/util/json_util.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/gpu_names.h"
#include "core/hash.h"
#include "core/results/recording.h"
#include "core/space/workload.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/file.h"
#include "formats/recording_base.h"
#include "formats/tuners/kernel_tuner_reader.h"
#include "formats/tuners/ktt_reader.h"
#include "formats/tuners/t4_reader.h"

namespace warpsweep {
namespace {

namespace util = google::protobuf::util;

v1::Recording ParseOwnFormat(const std::string& text, const Node& root) {
  // The version is checked first, since a later version may not parse.
  if (const double version = ReadNumber(root["version"]); version > kRecordingVersion) {
    throw BadInput("it has format version {}, and this warpsweep reads up to {}; upgrade warpsweep",
                   version, kRecordingVersion);
  }
  v1::Recording recording;
  util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  if (const auto status = util::JsonStringToMessage(text, &recording, options); !status.ok()) {
    throw BadInput("the recording is malformed: {}", Quote(std::string(status.message())));
  }
  return recording;
}

v1::Recording Parse(const std::string& text, const RecordingOptions& options, bool& ours) {
  if (IsKttXml(text)) {
    throw BadInput(
        "it holds KTT's results as XML, and warpsweep reads them only as JSON; pass "
        "ktt::OutputFormat::JSON to SaveResults, after LoadResults if you want to convert this "
        "file");
  }
  const Document document = ParseDocument(text);
  const bool cache = IsKernelTunerCache(document);
  if (document.unclosed > 0 && !cache) throw BadInput("it is cut short: its JSON never closes");
  ours = document.root["format"].Text() == kRecordingFormat;
  if (ours) return ParseOwnFormat(text, document.root);
  if (cache) return ToRecording(ReadKernelTunerCache(document));
  if (IsT4(document)) return ToRecording(ReadT4(document));
  if (IsKttResults(document)) return ToRecording(ReadKttResults(document, options.kernel));
  throw BadInput(
      "it is not a recording, a Kernel Tuner cache, T4 results or KTT results; give one of these, "
      "such as the file that `warpsweep export --format recording` writes");
}

// Returns "scan" for "runs/scan.json.gz".
std::string Stem(const std::string& path) {
  std::filesystem::path name = std::filesystem::path(path).filename();
  for (const char* extension : {".gz", ".json"}) {
    if (Lower(name.extension().string()) == extension) name = name.stem();
  }
  return Printable(name.string(), 200);
}

void FillNames(const std::string& path, const RecordingOptions& options, bool foreign,
               v1::Recording& recording) {
  v1::Problem& problem = *recording.mutable_problem();
  if (!options.kernel.empty() && foreign) problem.set_kernel(options.kernel);
  if (problem.kernel().empty()) problem.set_kernel(Stem(path));
  v1::Gpu& gpu = *recording.mutable_environment()->mutable_gpu();
  if (gpu.model().empty()) gpu.set_model(options.gpu.empty() ? Stem(path) : options.gpu);
  if (gpu.arch().empty()) {
    gpu.set_arch(options.arch.empty() ? ArchOfCard(gpu.model()) : ParseArch(options.arch));
  }
}

// Parsing sorts the keys, which Protobuf prints in no fixed order.
nlohmann::json SortedJson(const google::protobuf::Message& message) {
  util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string text;
  const auto status = util::MessageToJsonString(message, &text, options);
  if (!status.ok()) throw Failed("cannot write the recording: {}", status.ToString());
  return nlohmann::json::parse(text);
}

}  // namespace

v1::Recording ReadRecording(const std::string& path, const RecordingOptions& options) {
  return ParseRecording(ReadTextFile(path), path, options);
}

v1::Recording ParseRecording(const std::string& text, const std::string& path,
                             const RecordingOptions& options) {
  try {
    bool ours = false;
    v1::Recording recording = Parse(text, options, ours);
    const v1::Problem& problem = recording.problem();
    const bool foreign = !ours || (!IsOwnKernel(problem) && !options.is_family(problem.kernel()));
    FillNames(path, options, foreign, recording);
    ChooseBase(Trim(options.base), recording);
    Coverage(recording);
    const v1::Gpu& gpu = recording.environment().gpu();
    recording.mutable_environment()->set_recording_sha256(Sha256(
        Join({Sha256(text), recording.problem().kernel(), gpu.model(), gpu.arch(), options.base},
             "\n")));
    if (foreign && options.is_family(problem.kernel()))
      recording.mutable_problem()->set_kernel(problem.kernel() + kNamesakeSuffix);
    return recording;
  } catch (const Error& error) {
    throw BadInput("{}: {}", path, error.what());
  }
}

std::string FormatRecording(const v1::Recording& recording) {
  v1::Recording head;
  google::protobuf::FieldMask all_but_rows =
      util::FieldMaskUtil::GetFieldMaskForAllFields<v1::Recording>();
  auto& paths = *all_but_rows.mutable_paths();
  paths.erase(std::ranges::find(paths, "rows"));
  util::FieldMaskUtil::MergeMessageTo(recording, all_but_rows, {}, &head);
  std::string text = "{\n";
  const nlohmann::json json = SortedJson(head);
  for (const auto& [key, value] : json.items())
    text += fmt::format("\"{}\": {},\n", key, value.dump());
  text += "\"rows\": [\n";
  const char* separator = "";
  for (const v1::RecordedVariant& row : recording.rows())
    text += std::exchange(separator, ",\n") + SortedJson(row).dump();
  text += "\n]}\n";
  return text;
}

}  // namespace warpsweep
