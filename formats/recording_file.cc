#include "formats/recording_file.h"

#include <google/protobuf/util/json_util.h>

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/hash.h"
#include "core/recording.h"
#include "core/text.h"
#include "formats/file.h"

namespace warpsweep {
namespace {

namespace util = google::protobuf::util;

v1::Recording ParseOwnFormat(const std::string& text) {
  v1::Recording recording;
  util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  const auto status = util::JsonStringToMessage(text, &recording, options);
  if (!status.ok() || recording.format() != kRecordingFormat) {
    throw BadInput("it is not a recording; write one with `warpsweep export --format recording`");
  }
  if (recording.version() > kRecordingVersion) {
    throw BadInput("it has format version {}, and this warpsweep reads up to {}; upgrade warpsweep",
                   recording.version(), kRecordingVersion);
  }
  return recording;
}

}  // namespace

v1::Recording ReadRecording(const std::string& path, const RecordingOptions& options) {
  const std::string text = ReadTextFile(path);
  try {
    v1::Recording recording = ParseOwnFormat(text);
    Coverage(recording);
    recording.mutable_environment()->set_recording_sha256(Sha256(text + options.base));
    return recording;
  } catch (const Error& error) {
    throw BadInput("{}: {}", path, error.what());
  }
}

std::string FormatRecording(const v1::Recording& recording) {
  util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string text;
  const auto status = util::MessageToJsonString(recording, &text, options);
  if (!status.ok()) throw Failed("cannot write the recording: {}", status.ToString());
  // Parsing sorts the keys, which Protobuf prints in no fixed order. Then one row goes on a line.
  nlohmann::json json = nlohmann::json::parse(text);
  std::vector<std::string> rows;
  for (const auto& row : json["rows"]) rows.push_back(row.dump());
  json.erase("rows");
  text = "{\n";
  for (const auto& [key, value] : json.items()) {
    text += fmt::format("\"{}\": {},\n", key, value.dump());
  }
  return text + "\"rows\": [\n" + Join(rows, ",\n") + "\n]}\n";
}

}  // namespace warpsweep
