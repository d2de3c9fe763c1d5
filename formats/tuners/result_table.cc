#include "formats/tuners/result_table.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <span>

#include "core/error.h"
#include "core/results/recording.h"
#include "core/results/result.h"
#include "core/results/statistics.h"
#include "core/space/space.h"
#include "core/text.h"

namespace warpsweep {
namespace {

constexpr size_t kMaxNameBytes = 200;

Value ReadValue(const Node& node) {
  if (const auto* number = node.As<double>()) return *number;
  if (const auto* flag = node.As<bool>()) return *flag;
  if (node.IsNull()) return "None";
  if (const auto* list = node.As<Node::List>()) {
    std::vector<std::string> parts;
    parts.reserve(list->size());
    for (const Node& item : *list) parts.push_back(ToString(ReadValue(item)));
    return "[" + Join(parts, ",") + "]";
  }
  if (node.As<Node::Object>() != nullptr) throw BadInput("a parameter's value is an object");
  // Some tools quote every value. Numbers must be numbers to be ordered, and to match --param.
  const std::string_view text = node.Text();
  if (text == "true" || text == "false") return text == "true";
  const double number = ReadNumber(node);
  if (std::isfinite(number) && ToString(number) == text) return number;
  return Printable(text, kMaxNameBytes);
}

Space Ranges(const ResultTable& table) {
  Algorithm algorithm;
  for (size_t p = 0; p < table.parameters.size(); ++p) {
    std::set<Value> values;
    for (const ResultTable::Row& row : table.rows) values.insert(row.values[p]);
    algorithm.parameters.push_back(
        {Printable(table.parameters[p], kMaxNameBytes), {values.begin(), values.end()}});
  }
  return Space({std::move(algorithm)});
}

Point Locate(const Space& space, const std::vector<Value>& values) {
  Point point;
  for (size_t p = 0; p < values.size(); ++p) {
    const std::vector<Value>& range = space.algorithms()[0].parameters[p].values;
    point.indexes.push_back(std::ranges::lower_bound(range, values[p]) - range.begin());
  }
  return point;
}

void SetOutcome(const ResultTable::Row& row, v1::RecordedVariant& out) {
  out.clear_failure();
  if (row.failure) {
    *out.mutable_failure() = *row.failure;
  } else if (!AreValidTimes(row.seconds)) {
    *out.mutable_failure() =
        MakeFailure(v1::VARIANT_STATUS_INVALID_TIME,
                    "a recorded time is missing, zero, negative or not finite");
  } else {
    out.add_samples()->mutable_gpu_seconds()->Add(row.seconds.begin(), row.seconds.end());
  }
}

}  // namespace

ResultTable::Row& AddRow(const Node& configuration, ResultTable& table) {
  const auto* members = configuration.As<Node::Object>();
  if (members == nullptr) throw BadInput("it has no \"configuration\" object");
  if (table.rows.empty()) {
    for (const auto& [name, value] : *members) table.parameters.push_back(name);
  }
  if (members->size() > table.parameters.size()) {
    throw BadInput("it has more parameters than the first result; all must have the same");
  }
  table.rows.push_back({.values = ReadValues(configuration, table.parameters)});
  return table.rows.back();
}

std::vector<std::string> ReadNames(const Node& node) {
  const auto* list = node.As<Node::List>();
  std::vector<std::string> names;
  for (const Node& item : list != nullptr ? std::span(*list) : std::span(&node, 1)) {
    if (std::string name = Trim(item.Text()); !name.empty()) names.push_back(std::move(name));
  }
  return names;
}

std::vector<Value> ReadValues(const Node& object, const std::vector<std::string>& parameters) {
  const auto* members = object.As<Node::Object>();
  if (members == nullptr) throw BadInput("it is not an object of parameter values");
  std::vector<Value> values;
  values.reserve(parameters.size());
  for (const std::string& name : parameters) {
    const auto member = std::ranges::find(*members, name, &Node::Member::name);
    if (member == members->end()) throw BadInput("it has no value for parameter {}", Quote(name));
    values.push_back(ReadValue(member->node));
  }
  return values;
}

double ReadNumber(const Node& node) {
  if (const auto* number = node.As<double>()) return *number;
  double number = 0;
  return absl::SimpleAtod(std::string(node.Text()), &number)
             ? number
             : std::numeric_limits<double>::quiet_NaN();
}

std::vector<double> ReadTimes(const Node& samples, double sample_unit, const Node& time,
                              double time_unit) {
  std::vector<double> seconds{ReadNumber(time) * time_unit};
  const auto* list = samples.As<Node::List>();
  if (list == nullptr || list->empty() || (!time.IsNull() && !AreValidTimes(seconds))) {
    return seconds;
  }
  seconds.clear();
  for (const Node& sample : *list) seconds.push_back(ReadNumber(sample) * sample_unit);
  return seconds;
}

v1::Recording ToRecording(const ResultTable& table) {
  if (table.rows.empty()) throw BadInput("it holds no measured configuration");
  const Space space = Ranges(table);
  v1::Recording recording;
  recording.set_format(kRecordingFormat);
  recording.set_version(kRecordingVersion);
  recording.mutable_problem()->set_kernel(Printable(Trim(table.kernel), kMaxNameBytes));
  recording.mutable_environment()->mutable_gpu()->set_model(
      Printable(Trim(table.gpu), kMaxNameBytes));
  *recording.mutable_space() = space.ToProto();
  *recording.add_workloads() = table.workload;
  for (const std::string& objective : table.other_objectives)
    recording.add_other_objectives(Printable(objective, kMaxNameBytes));

  std::map<Point, v1::RecordedVariant*> seen;
  for (const ResultTable::Row& row : table.rows) {
    const auto [entry, is_new] = seen.try_emplace(Locate(space, row.values));
    if (is_new) {
      entry->second = recording.add_rows();
      *entry->second->mutable_variant() = space.ToVariant(entry->first);
    }
    if (is_new || entry->second->has_failure()) SetOutcome(row, *entry->second);
  }
  return recording;
}

}  // namespace warpsweep
