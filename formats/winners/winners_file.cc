#include "formats/winners/winners_file.h"

#include <google/protobuf/util/json_util.h>

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/space/workload.h"
#include "core/text.h"
#include "formats/tuners/result_table.h"
#include "formats/winners/cccl_json.h"

namespace warpsweep {
namespace {

namespace util = google::protobuf::util;

constexpr const char* kFormat = "warpsweep-winners";
constexpr int kVersion = 1;

// A larger file can only be a recording.
constexpr size_t kMaxBytes = size_t{32} << 20;

// Seven digits are more than any measurement has. Whole numbers are kept, since they are counts.
void Round(nlohmann::json& json) {
  if (json.is_number_float()) json = std::stod(fmt::format("{:.7g}", json.get<double>()));
  if (!json.is_structured()) return;
  for (const auto& item : json.items()) {
    if (item.key() != "workload" && item.key() != "params" && item.key() != "shape")
      Round(item.value());
  }
}

std::vector<v1::Answer> ParseOwnFormat(const std::string& text, const Node& root) {
  if (const double version = ReadNumber(root["version"]); version > kVersion) {
    throw BadInput("it has format version {}, and this warpsweep reads up to {}; upgrade warpsweep",
                   version, kVersion);
  }
  v1::ListWinnersResponse list;
  util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  if (const auto status = util::JsonStringToMessage(text, &list, options); !status.ok()) {
    throw BadInput("it is malformed: {}", Quote(std::string(status.message())));
  }
  return ToVector(list.answers());
}

}  // namespace

std::string FormatWinners(const std::vector<v1::Answer>& answers) {
  util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::vector<std::string> lines;
  for (v1::Answer answer : answers) {
    answer.clear_job_id();
    for (v1::ShapeWinner& shape : *answer.mutable_shapes()) shape.clear_job_id();
    answer.clear_proven();
    answer.clear_pinned();
    answer.clear_age_seconds();
    if (answer.stale()) answer.mutable_notes()->RemoveLast();
    answer.clear_stale();
    answer.mutable_environment()->mutable_gpu()->clear_uuid();
    answer.mutable_environment()->mutable_gpu()->clear_pci_bus_id();
    std::string text;
    const auto status = util::MessageToJsonString(answer, &text, options);
    if (!status.ok()) throw Failed("cannot write the winners: {}", status.ToString());
    // Parsing sorts the keys, which Protobuf prints in no fixed order.
    nlohmann::json json = nlohmann::json::parse(text);
    Round(json);
    lines.push_back(json.dump());
  }
  return fmt::format("{{\"format\": \"{}\", \"version\": {}, \"answers\": [\n{}\n]}}\n", kFormat,
                     kVersion, Join(lines, ",\n"));
}

std::optional<std::vector<v1::Answer>> ParseWinners(const std::string& text,
                                                    const std::string& path) {
  if (text.size() > kMaxBytes) return std::nullopt;
  try {
    const Document document = ParseDocument(text);
    const bool own = document.root["format"].Text() == kFormat;
    if (!own && !IsCcclJson(document.root)) return std::nullopt;
    if (document.unclosed > 0) throw BadInput("it is cut short: its JSON never closes");
    return own ? ParseOwnFormat(text, document.root) : ReadCcclJson(document.root);
  } catch (const Error& error) {
    throw BadInput("{}: {}", path, error.what());
  }
}

}  // namespace warpsweep
