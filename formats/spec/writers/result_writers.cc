#include "formats/spec/writers/result_writers.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "core/error.h"
#include "core/results/result.h"
#include "core/results/statistics.h"
#include "core/space/space.h"
#include "core/space/value.h"
#include "core/space/workload.h"
#include "core/text.h"
#include "formats/json.h"
#include "spec/expression/object.h"

namespace warpsweep {
namespace {

std::string Line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Spells a value as Python prints it.
std::string PythonText(const Json& value) {
  if (value.is_null()) return "None";
  if (value.is_boolean()) return value.get<bool>() ? "True" : "False";
  if (value.is_number_float()) return spec::Object::Float(value.get<double>()).ToString();
  return value.is_string() ? value.get<std::string>() : Line(value);
}

struct Row {
  const v1::RecordedVariant* recorded;
  Json configuration;  // Has every column, with null where the row's algorithm lacks the parameter.
  std::string key;

  bool failed() const { return recorded->has_failure(); }

  std::vector<double> Milliseconds(size_t workload) const {
    const auto index = static_cast<int>(workload);
    if (index >= recorded->samples_size() || recorded->samples(index).gpu_seconds().empty()) {
      throw BadInput("variant {} has no time for some workload", Quote(recorded->variant().name()));
    }
    std::vector<double> times = ToVector(recorded->samples(index).gpu_seconds());
    for (double& time : times) time *= 1e3;
    return times;
  }
};

// Arranges the recording as the single table that these formats expect.
struct Table {
  explicit Table(const v1::Recording& recording) {
    for (const v1::Algorithm& algorithm : recording.space().algorithms()) {
      if (recording.space().algorithms_size() > 1) AddValue("algorithm", algorithm.name());
      for (const v1::Parameter& parameter : algorithm.parameters()) {
        if (IsReal(parameter)) real.insert(parameter.name());
        for (const auto& value : parameter.values()) {
          AddValue(parameter.name(), Typed(parameter.name(), value));
        }
      }
    }
    for (const auto& column : columns.items()) names.push_back(column.key());
    // A reader takes the first row for the base.
    if (!recording.base().variant().params().fields().empty()) AddRow(recording.base());
    for (const v1::RecordedVariant& row : recording.rows()) AddRow(row);
    if (rows.empty()) throw BadInput("no variant was measured, so there is nothing to export");
  }

  Json Typed(const std::string& name, const google::protobuf::Value& value) const {
    return real.contains(name) && value.has_number_value() ? Json(value.number_value())
                                                           : ToJson(value);
  }

  void AddValue(const std::string& name, const Json& value) {
    if (listed.emplace(name, Line(value)).second) columns[name].push_back(value);
  }

  void AddRow(const v1::RecordedVariant& recorded) {
    Row row{&recorded, Json::object()};
    const auto& fields = recorded.variant().params().fields();
    std::vector<std::string> parts;
    for (const std::string& name : names) {
      Json& value = row.configuration[name];
      if (name == "algorithm") value = recorded.variant().algorithm();
      if (const auto field = fields.find(name); field != fields.end())
        value = Typed(name, field->second);
      AddValue(name, value);
      parts.push_back(PythonText(value));
    }
    row.key = Join(parts, ",");
    if (keys.insert(row.key).second) rows.push_back(std::move(row));
  }

  Json columns = Json::object();  // Maps each parameter to its values.
  std::vector<std::string> names;
  std::vector<Row> rows;
  std::set<std::string> real;
  std::set<std::pair<std::string, std::string>> listed;
  std::set<std::string> keys;
};

size_t ChooseWorkload(const v1::Recording& recording, std::optional<size_t> wanted) {
  const auto& workloads = recording.workloads();
  const size_t index =
      wanted.value_or(std::ranges::max_element(workloads, {}, Elements) - workloads.begin());
  if (index >= static_cast<size_t>(workloads.size())) {
    throw BadInput("there is no workload {}; the recording has {}", index, workloads.size());
  }
  return index;
}

Json ProblemSize(const Workload& workload) {
  Json size = Json::array();
  for (const char* name : kProblemSizeAxes) {
    const auto axis = workload.fields().find(name);
    if (axis != workload.fields().end()) size.push_back(ToJson(axis->second));
  }
  if (size.empty() && Elements(workload) > 0) size.push_back(Elements(workload));
  return size;
}

// Kernel Launcher looks a configuration up by at most three whole numbers.
Json WisdomSize(const Workload& workload, const v1::Answer& answer) {
  if (answer.shape_axes().empty() || workload.fields().contains(kProblemSizeAxes[0]))
    return ProblemSize(workload);
  Json size = Json::array();
  for (const std::string& axis : answer.shape_axes())
    size.push_back(ToJson(workload.fields().at(axis)));
  if (Elements(workload) > 0) size.push_back(Elements(workload));
  if (size.size() > 3 || !std::ranges::all_of(size, [](const Json& side) {
        return side.is_number_integer() && side >= 0;
      }))
    throw BadInput(
        "a wisdom file cannot hold the shape {}, which is not up to three whole numbers; take "
        "--format header",
        Quote(WorkloadName(workload)));
  return size;
}

std::string WisdomLine(const Json& values, const v1::Speedup& speedup, const v1::Answer& answer) {
  Json record;
  for (const Json& value : values) record["config"].push_back(value);
  Json& size = record["problem_size"] = WisdomSize(speedup.workload(), answer);
  if (size.empty()) size.push_back(1);
  if (std::ranges::any_of(size, [](const Json& side) { return side > UINT32_MAX; })) {
    throw BadInput("workload {} is beyond Kernel Launcher's limit of 32 bits; tune a smaller size",
                   WorkloadName(speedup.workload()));
  }
  record["time"] = speedup.seconds() * 1e3;
  record["environment"]["device_name"] = answer.environment().gpu().model();
  return Line(record) + "\n";
}

const char* Invalidity(const Row& row) {
  if (!row.failed()) return "correct";
  const v1::VariantStatus status = row.recorded->failure().status();
  if (status == v1::VARIANT_STATUS_COMPILE_FAILED) return "compile";
  if (status == v1::VARIANT_STATUS_WRONG_OUTPUT) return "correctness";
  return status == v1::VARIANT_STATUS_TIMED_OUT ? "timeout" : "runtime";
}

}  // namespace

std::string FormatT4(const v1::Recording& recording, std::optional<size_t> workload) {
  const size_t index = ChooseWorkload(recording, workload);
  Json metadata;
  metadata["kernel_name"] = recording.problem().kernel();
  metadata["device"] = recording.environment().gpu().model();
  metadata["origin"] = Word(recording.environment().origin());
  metadata["timeunit"] = "milliseconds";
  metadata["workload"] = ToJson(recording.workloads(static_cast<int>(index)));
  std::vector<std::string> lines;
  for (const Row& row : Table(recording).rows) {
    Json result;
    result["configuration"] = row.configuration;
    result["objectives"].push_back("time");
    result["times"] = Json::object();
    result["invalidity"] = Invalidity(row);
    result["correctness"] = row.failed() ? 0 : 1;
    result["measurements"] = Json::array();
    if (!row.failed()) {
      const std::vector<double> times = row.Milliseconds(index);
      result["times"]["runtimes"] = times;
      result["measurements"].push_back(
          {{"name", "time"}, {"value", Median(times)}, {"unit", "ms"}});
    }
    lines.push_back(Line(result));
  }
  return fmt::format(
      "{{\"schema_version\": \"1.0.0\",\n\"metadata\": {},\n\"results\": [\n{}\n]}}\n",
      Line(metadata), Join(lines, ",\n"));
}

std::string FormatKernelTunerCache(const v1::Recording& recording, std::optional<size_t> workload) {
  const size_t index = ChooseWorkload(recording, workload);
  const Table table(recording);
  Json head;
  head["device_name"] = recording.environment().gpu().model();
  head["kernel_name"] = recording.problem().kernel();
  head["origin"] = Word(recording.environment().origin());
  const Json size = ProblemSize(recording.workloads(static_cast<int>(index)));
  if (!size.empty()) head["problem_size"] = size;
  head["tune_params_keys"] = table.names;
  head["tune_params"] = table.columns;
  head["objective"] = "time";
  std::vector<std::string> lines;
  for (const Row& row : table.rows) {
    Json entry = row.configuration;
    if (row.failed()) {
      const bool compile = row.recorded->failure().status() == v1::VARIANT_STATUS_COMPILE_FAILED;
      const char* word = compile ? "CompilationFailedConfig" : "RuntimeFailedConfig";
      entry["time"] = word;  // Older versions of Kernel Tuner look here.
      entry["__error__"] = word;
    } else {
      const std::vector<double> times = row.Milliseconds(index);
      entry["time"] = Median(times);
      entry["times"] = times;
    }
    // Kernel Tuner's simulation mode adds these costs up. A recording does not keep them.
    for (const char* cost : {"compile_time", "verification_time", "benchmark_time", "strategy_time",
                             "framework_time"}) {
      entry[cost] = 0;
    }
    lines.push_back(Line(row.key) + ": " + Line(entry));
  }
  std::string text = Line(head);
  text.pop_back();
  // Kernel Tuner reopens a cache by cutting off just these last three characters.
  return fmt::format("{},\n\"cache\": {{\n{}}}\n}}", text, Join(lines, ",\n"));
}

std::string FormatWisdom(const std::vector<v1::Answer>& answers) {
  const Json base = ToJson(answers.front().base().params());
  Json head;
  head["version"] = "1.0";
  head["objective"] = "time";
  head["key"] = answers.front().problem().kernel();
  for (const auto& parameter : base.items()) head["tunable_parameters"].push_back(parameter.key());
  std::string text = Line(head) + "\n";
  for (const v1::Answer& answer : answers) {
    std::vector<v1::Result> results;
    const auto add = [&](const auto& winner) {
      for (const v1::Band& band : winner.bands()) results.push_back(band.result());
      if (winner.bands().empty()) results.push_back(winner.result());
    };
    if (answer.shapes().empty()) add(answer);
    std::ranges::for_each(answer.shapes(), add);
    for (const v1::Result& result : results) {
      Json values = ToJson(answer.base().params());
      values.update(ToJson(result.params()));
      for (const v1::Speedup& speedup : result.speedups())
        text += WisdomLine(values, speedup, answer);
    }
  }
  return text;
}

}  // namespace warpsweep
