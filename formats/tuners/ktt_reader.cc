#include "formats/tuners/ktt_reader.h"

#include <array>
#include <set>

#include "core/error.h"
#include "core/results/result.h"
#include "core/text.h"
#include "formats/tuners/time_unit.h"

namespace warpsweep {
namespace {

constexpr auto kKttFailures = std::to_array<std::pair<std::string_view, v1::VariantStatus>>({
    {"CompilationFailed", v1::VARIANT_STATUS_COMPILE_FAILED},
    {"ComputationFailed", v1::VARIANT_STATUS_LAUNCH_FAILED},
    {"DeviceLimitsExceeded", v1::VARIANT_STATUS_LAUNCH_FAILED},
    {"ValidationFailed", v1::VARIANT_STATUS_WRONG_OUTPUT},
});

std::string ChooseKttKernel(const Node::List& results, std::string_view wanted) {
  std::set<std::string> names;
  for (const Node& result : results) names.emplace(result["KernelName"].Text());
  if (names.size() <= 1) return names.empty() ? "" : *names.begin();
  if (names.contains(std::string(wanted))) return std::string(wanted);
  throw BadInput(
      "it holds the results of several kernels ({}); choose one with `import --kernel NAME` or "
      "`tune NAME --replay`",
      Printable(Join({names.begin(), names.end()}), 400));
}

// Turns KTT's list of {"Name": ..., "Value": ...} pairs into an object.
Node ReadKttConfiguration(const Node& result) {
  const auto* pairs = result["Configuration"].As<Node::List>();
  if (pairs == nullptr) throw BadInput("it has no \"Configuration\" list");
  Node::Object configuration;
  for (const Node& pair : *pairs) {
    if (pair["Name"].Text().empty() || pair["Value"].IsNull())
      throw BadInput(R"(each entry of its "Configuration" needs a "Name" and a "Value")");
    configuration.push_back({std::string(pair["Name"].Text()), pair["Value"]});
  }
  return {std::move(configuration)};
}

std::optional<v1::Failure> ReadKttFailure(const Node& result) {
  const std::string status = Lower(Trim(result["Status"].Text()));
  if (status == "ok") return std::nullopt;
  for (const auto& [word, failure] : kKttFailures) {
    if (status == Lower(word)) return MakeFailure(failure, fmt::format("KTT recorded {}", word));
  }
  throw BadInput(
      "its \"Status\" is {}; use Ok, CompilationFailed, ComputationFailed, DeviceLimitsExceeded or "
      "ValidationFailed",
      Quote(result["Status"].Text()));
}

}  // namespace

bool IsKttResults(const Document& document) {
  return document.root["Results"].As<Node::List>() != nullptr;
}

bool IsKttXml(std::string_view text) {
  const std::string start = Trim(text.substr(0, 1024));
  return start.starts_with('<') && start.find("<TuningData") != std::string::npos;
}

ResultTable ReadKttResults(const Document& document, std::string_view kernel) {
  const Node& metadata = document.root["Metadata"];
  const std::optional<double> unit = ParseTimeUnit(metadata["TimeUnit"].Text());
  if (!unit) throw BadInput(R"(its "Metadata" has no "TimeUnit"; add one, such as "Microseconds")");
  const auto& results = std::get<Node::List>(document.root["Results"].value);
  ResultTable table{.kernel = ChooseKttKernel(results, kernel),
                    .gpu = std::string(metadata["Device"].Text())};
  for (size_t i = 0; i < results.size(); ++i) {
    const Node& result = results[i];
    if (result["KernelName"].Text() != table.kernel) continue;
    try {
      ResultTable::Row& row = AddRow(ReadKttConfiguration(result), table);
      row.failure = ReadKttFailure(result);
      // KTT ranks by this sum of the kernels' durations and the launcher's own time.
      row.seconds = {ReadNumber(result["TotalDuration"]) * *unit};
    } catch (const Error& error) {
      throw BadInput("result {}: {}", i + 1, error.what());
    }
  }
  return table;
}

}  // namespace warpsweep
