#include "formats/tuners/kernel_tuner_reader.h"

#include <algorithm>
#include <span>

#include "core/error.h"
#include "core/results/result.h"
#include "core/text.h"

namespace warpsweep {
namespace {

constexpr double kMillisecond = 1e-3;
constexpr std::string_view kViolatesConstraints = "InvalidConfig";
constexpr std::string_view kCompileFailed = "CompilationFailedConfig";
constexpr std::string_view kRunFailed = "RuntimeFailedConfig";

// Returns an empty string if the row worked. Older versions put the word in place of the
// objective's value.
std::string_view FailureWord(const Node& row) {
  if (const std::string_view word = row["__error__"].Text(); !word.empty()) return word;
  if (const auto* members = row.As<Node::Object>()) {
    for (const auto& [name, member] : *members) {
      const std::string_view word = member.Text();
      if (word == kViolatesConstraints || word == kCompileFailed || word == kRunFailed ||
          word == "ErrorConfig") {
        return word;
      }
    }
  }
  return {};
}

std::vector<std::string> ReadParameters(const Node& root) {
  std::vector<std::string> names;
  if (const auto* keys = root["tune_params_keys"].As<Node::List>()) {
    for (const Node& key : *keys) names.emplace_back(key.Text());
  } else if (const auto* ranges = root["tune_params"].As<Node::Object>()) {
    for (const auto& [name, values] : *ranges) names.push_back(name);
  }
  if (names.empty() || std::ranges::any_of(names, &std::string::empty)) {
    throw BadInput("its \"tune_params_keys\" must list the names of the parameters");
  }
  return names;
}

// The problem size may also be an expression or a function, which gives a workload without axes.
Workload ReadProblemSize(const Node& node) {
  const auto* list = node.As<Node::List>();
  const std::span<const Node> sides = list != nullptr ? std::span(*list) : std::span(&node, 1);
  Workload workload;
  for (size_t i = 0; i < sides.size(); ++i) {
    const double side = ReadNumber(sides[i]);
    if (i == kProblemSizeAxes.size() || !(side >= 1 && side <= 0x1p53)) return {};
    (*workload.mutable_fields())[kProblemSizeAxes.at(i)].set_number_value(side);
  }
  return sides.size() == 1 ? SizedWorkload(static_cast<uint64_t>(ReadNumber(sides[0]))) : workload;
}

}  // namespace

bool IsKernelTunerCache(const Document& document) {
  return document.root["cache"].As<Node::Object>() != nullptr;
}

ResultTable ReadKernelTunerCache(const Document& document) {
  const Node& root = document.root;
  ResultTable table{.kernel = std::string(root["kernel_name"].Text()),
                    .gpu = std::string(root["device_name"].Text()),
                    .parameters = ReadParameters(root),
                    .workload = ReadProblemSize(root["problem_size"])};
  for (const std::string& objective : ReadNames(root["objective"])) {
    if (Lower(objective) != "time") table.other_objectives.insert(objective);
  }
  const auto& rows = std::get<Node::Object>(root["cache"].value);
  // The file and its cache are two levels. A third is a row that was being written.
  const bool cut_row = document.unclosed > 2 && !rows.empty() &&
                       std::get<Node::Object>(root.value).back().name == "cache";
  for (size_t i = 0; i < rows.size() - (cut_row ? 1 : 0); ++i) {
    const auto& [key, row] = rows[i];
    const std::string_view word = FailureWord(row);
    if (word == kViolatesConstraints) continue;
    ResultTable::Row& out = table.rows.emplace_back();
    try {
      out.values = ReadValues(row, table.parameters);
    } catch (const Error& error) {
      throw BadInput("cache entry {}: {}", Quote(key), error.what());
    }
    if (word.empty()) {
      out.seconds = ReadTimes(row["times"], kMillisecond, row["time"], kMillisecond);
    } else {
      out.failure = MakeFailure(word == kCompileFailed ? v1::VARIANT_STATUS_COMPILE_FAILED
                                                       : v1::VARIANT_STATUS_LAUNCH_FAILED,
                                fmt::format("Kernel Tuner recorded {}", word));
    }
  }
  return table;
}

}  // namespace warpsweep
