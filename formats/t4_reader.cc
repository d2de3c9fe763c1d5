#include "formats/t4_reader.h"

#include <array>

#include "core/error.h"
#include "core/result.h"
#include "core/text.h"

namespace warpsweep {
namespace {

constexpr std::array<std::pair<std::string_view, double>, 11> kUnits{{
    {"s", 1},
    {"second", 1},
    {"ms", 1e-3},
    {"millisecond", 1e-3},
    {"milisecond", 1e-3},  // As Kernel Tuner long spelt it.
    {"us", 1e-6},
    {"\u00b5s", 1e-6},
    {"\u03bcs", 1e-6},
    {"microsecond", 1e-6},
    {"ns", 1e-9},
    {"nanosecond", 1e-9},
}};

constexpr std::array<std::pair<std::string_view, v1::VariantStatus>, 4> kFailures{{
    {"compile", v1::VARIANT_STATUS_COMPILE_FAILED},
    {"runtime", v1::VARIANT_STATUS_LAUNCH_FAILED},
    {"correctness", v1::VARIANT_STATUS_WRONG_OUTPUT},
    {"timeout", v1::VARIANT_STATUS_TIMED_OUT},
}};

// In seconds. Nothing if the node names none.
std::optional<double> ReadUnit(const Node& node) {
  std::string word = Lower(Trim(node.Text()));
  if (word.empty()) return std::nullopt;
  if (word.ends_with("seconds")) word.pop_back();
  for (const auto& [name, seconds] : kUnits) {
    if (word == name) return seconds;
  }
  throw BadInput("time unit {} is unknown; use seconds, milliseconds, microseconds or nanoseconds",
                 Quote(node.Text()));
}

std::vector<double> ReadSeconds(const Node& result, std::optional<double> file_unit) {
  const Node none;
  const Node* time = &none;
  if (const auto* measurements = result["measurements"].As<Node::List>()) {
    for (const Node& measurement : *measurements) {
      if (Lower(measurement["name"].Text()) == "time") time = &measurement;
    }
  }
  const double unit = ReadUnit((*time)["unit"]).value_or(file_unit.value_or(1e-3));
  return ReadTimes(result["times"]["runtimes"], file_unit.value_or(unit), (*time)["value"], unit);
}

v1::Failure ReadFailure(const std::string& invalidity) {
  for (const auto& [word, status] : kFailures) {
    if (invalidity == word) return MakeFailure(status, "recorded as invalid: " + invalidity);
  }
  throw BadInput(
      "its \"invalidity\" is {}; use correct, compile, runtime, correctness, timeout or "
      "constraints",
      Quote(invalidity));
}

void AddRow(const Node& result, std::optional<double> unit, ResultTable& table) {
  // Kernel Tuner sets `correctness` to 1 even for a row that failed.
  const std::string invalidity = Lower(Trim(result["invalidity"].Text()));
  if (invalidity == "constraints") return;
  const auto* configuration = result["configuration"].As<Node::Object>();
  if (configuration == nullptr) throw BadInput("it has no \"configuration\" object");
  if (table.rows.empty()) {
    for (const auto& [name, value] : *configuration) table.parameters.push_back(name);
  }
  if (configuration->size() > table.parameters.size()) {
    throw BadInput("it has more parameters than the first result; all must have the same");
  }
  ResultTable::Row& row = table.rows.emplace_back();
  row.values = ReadValues(result["configuration"], table.parameters);
  if (invalidity == "correct") {
    row.seconds = ReadSeconds(result, unit);
  } else {
    row.failure = ReadFailure(invalidity);
  }
}

}  // namespace

bool IsT4(const Document& document) { return document.root["results"].As<Node::List>() != nullptr; }

ResultTable ReadT4(const Document& document) {
  const Node& metadata = document.root["metadata"];
  const std::optional<double> unit = ReadUnit(metadata["timeunit"]);
  ResultTable table{.kernel = std::string(metadata["kernel_name"].Text()),
                    .gpu = std::string(metadata["device"].Text())};
  if (const auto* axes = metadata["workload"].As<Node::Object>()) {
    for (const auto& [name, value] : *axes) {
      (*table.workload.mutable_fields())[Printable(name, 200)] =
          ToProto(ReadValues(metadata["workload"], {name}).front());
    }
  }
  size_t number = 0;
  for (const Node& result : std::get<Node::List>(document.root["results"].value)) {
    ++number;
    try {
      AddRow(result, unit, table);
    } catch (const Error& error) {
      throw BadInput("result {}: {}", number, error.what());
    }
  }
  return table;
}

}  // namespace warpsweep
