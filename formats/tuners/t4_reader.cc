#include "formats/tuners/t4_reader.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.h"
#include "core/results/result.h"
#include "core/text.h"
#include "formats/tuners/time_unit.h"

namespace warpsweep {
namespace {

constexpr double kT4DefaultUnit = 1e-3;

constexpr std::array<std::pair<std::string_view, v1::VariantStatus>, 4> kFailures{{
    {"compile", v1::VARIANT_STATUS_COMPILE_FAILED},
    {"runtime", v1::VARIANT_STATUS_LAUNCH_FAILED},
    {"correctness", v1::VARIANT_STATUS_WRONG_OUTPUT},
    {"timeout", v1::VARIANT_STATUS_TIMED_OUT},
}};

// Returns whether a measurement of this name is the kernel's time, as "time" and "TotalDuration"
// are and "compile_time" is not.
bool NamesKernelTime(std::string_view name) {
  std::string word = Lower(name);
  std::erase_if(word, [](char c) { return !absl::ascii_isalnum(c); });
  for (const std::string_view prefix :
       {"total", "mean", "average", "kernel", "gpu", "execution", "elapsed", "run"}) {
    if (word.starts_with(prefix)) word.erase(0, prefix.size());
  }
  return word == "time" || word == "duration" || word == "latency";
}

// Returns the measurement that holds the result's time, or a null node. A name that means the
// kernel's time counts most. Without one, it is the objective that has a unit of time.
const Node& FindTime(const Node& result, const std::vector<std::string>& objectives) {
  static const Node kNoTime;
  const auto rank = [&](const Node& measurement) {
    const std::string name = Lower(Trim(measurement["name"].Text()));
    const bool objective = std::ranges::find(objectives, name, Lower) != objectives.end();
    if (NamesKernelTime(name)) return objective ? 4 : (name == "time" ? 3 : 2);
    return objective && FindTimeUnit(measurement["unit"].Text()) ? 1 : 0;
  };
  const auto* measurements = result["measurements"].As<Node::List>();
  if (measurements == nullptr || measurements->empty()) return kNoTime;
  const Node& best = *std::ranges::max_element(*measurements, {}, rank);
  return rank(best) > 0 ? best : kNoTime;
}

// Returns whether a measurement that is, or may be, a result's time has a unit other than
// milliseconds.
bool UsesOtherUnits(const Node::List& results) {
  const auto is_other = [](const Node& measurement) {
    return FindTimeUnit(measurement["unit"].Text()).value_or(kT4DefaultUnit) != kT4DefaultUnit;
  };
  return std::ranges::any_of(results, [&](const Node& result) {
    const Node& time = FindTime(result, ReadNames(result["objectives"]));
    const auto* measurements = result["measurements"].As<Node::List>();
    if (!time.IsNull() || measurements == nullptr) return is_other(time);
    return std::ranges::any_of(*measurements, is_other);
  });
}

// Holds the units, in seconds, of the times that name no unit themselves.
struct T4Units {
  std::optional<double> file;      // This comes from metadata.timeunit.
  std::optional<double> fallback;  // Unset if the file gives reason to doubt milliseconds.
};

std::vector<double> ReadSeconds(const Node& runtimes, const Node& time, const T4Units& units) {
  const std::optional<double> named = ParseTimeUnit(time["unit"].Text());
  if (!named && !units.fallback && !(runtimes.IsNull() && time.IsNull())) {
    throw BadInput(
        "its time has no unit, and the file uses units other than milliseconds; give it a "
        "measurement named \"time\" with a \"unit\", or set \"timeunit\" in the \"metadata\"");
  }
  const double unit = named.value_or(units.fallback.value_or(kT4DefaultUnit));
  double sample_unit = units.file.value_or(unit);
  // Where the file and the measurement name different units, the samples are in the unit that
  // brings them closer to the measurement.
  if (const auto* samples = runtimes.As<Node::List>(); samples != nullptr && !samples->empty()) {
    const double ratio = ReadNumber(samples->back()) / ReadNumber(time["value"]);
    if (std::abs(std::log(ratio)) < std::abs(std::log(ratio * sample_unit / unit)))
      sample_unit = unit;
  }
  return ReadTimes(runtimes, sample_unit, time["value"], unit);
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

void AddT4Result(const Node& result, const T4Units& units, ResultTable& table) {
  // Kernel Tuner sets `correctness` to 1 even for a row that failed.
  const std::string invalidity = Lower(Trim(result["invalidity"].Text()));
  if (invalidity == "constraints") return;
  ResultTable::Row& row = AddRow(result["configuration"], table);
  if (invalidity != "correct") {
    row.failure = ReadFailure(invalidity);
    return;
  }
  const std::vector<std::string> objectives = ReadNames(result["objectives"]);
  const Node& time = FindTime(result, objectives);
  row.seconds = ReadSeconds(result["times"]["runtimes"], time, units);
  for (const std::string& objective : objectives) {
    if (!NamesKernelTime(objective) && Lower(objective) != Lower(Trim(time["name"].Text())))
      table.other_objectives.insert(objective);
  }
}

}  // namespace

bool IsT4(const Document& document) { return document.root["results"].As<Node::List>() != nullptr; }

ResultTable ReadT4(const Document& document) {
  const Node& metadata = document.root["metadata"];
  const auto& results = std::get<Node::List>(document.root["results"].value);
  const std::optional<double> file_unit = ParseTimeUnit(metadata["timeunit"].Text());
  T4Units units{.file = file_unit, .fallback = file_unit};
  if (!file_unit && !UsesOtherUnits(results)) units.fallback = kT4DefaultUnit;
  ResultTable table{.kernel = std::string(metadata["kernel_name"].Text()),
                    .gpu = std::string(metadata["device"].Text())};
  if (const auto* axes = metadata["workload"].As<Node::Object>()) {
    for (const auto& [name, value] : *axes) {
      (*table.workload.mutable_fields())[Printable(name, 200)] =
          ToProto(ReadValues(metadata["workload"], {name}).front());
    }
  }
  size_t number = 0;
  for (const Node& result : results) {
    ++number;
    try {
      AddT4Result(result, units, table);
    } catch (const Error& error) {
      throw BadInput("result {}: {}", number, error.what());
    }
  }
  return table;
}

}  // namespace warpsweep
