#include "formats/winners/csv.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/results/result.h"
#include "core/space/shapes.h"
#include "core/space/value.h"
#include "core/text.h"

namespace warpsweep {
namespace {

using Cells = std::vector<std::string>;

std::string Text(std::string text) {
  if (!text.empty() && std::string_view("=+-@\t\r").find(text.front()) != std::string_view::npos)
    text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  return '"' + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + '"';
}

std::string Number(double number) { return fmt::format("{:.7g}", number); }

std::string Line(const Cells& cells) { return Join(cells, ",") + "\r\n"; }

void AddSummary(const v1::Result& result, Cells& cells) {
  for (const double figure : {result.score(), result.min(), result.mean(), result.max()})
    cells.push_back(Number(figure));
}

std::string WinnerLines(const v1::Answer& answer, const Place& place, const v1::Result& result,
                        bool with_shape) {
  const std::string shape = place.shape != nullptr ? Text(WorkloadName(*place.shape)) : "";
  const v1::Environment& environment = answer.environment();
  Cells first{Text(ProblemName(answer.problem())),
              Text(environment.gpu().arch()),
              Text(environment.gpu().model()),
              Word(environment.origin()),
              place.max_elements != 0 ? std::to_string(place.min_elements) : "",
              place.max_elements != 0 ? std::to_string(place.max_elements) : "",
              Text(result.variant()),
              Text(result.policy())};
  AddSummary(result, first);
  std::string text;
  for (const v1::Speedup& s : result.speedups()) {
    Cells cells = first;
    cells.push_back(Text(WorkloadName(s.workload())));
    for (const double figure : {s.weight(), s.speedup(), s.interval().low(), s.interval().high(),
                                s.seconds(), s.base_seconds()}) {
      cells.push_back(Number(figure));
    }
    if (with_shape) cells.push_back(shape);
    text += Line(cells);
  }
  first.resize(first.size() + 7);
  if (with_shape) first.push_back(shape);
  return text.empty() ? Line(first) : text;
}

Cells ParamCells(const std::string& variant, const google::protobuf::Struct& params,
                 const std::set<std::string>& names) {
  Cells cells{Text(variant)};
  for (const std::string& name : names) {
    const auto found = params.fields().find(name);
    const std::string value =
        found == params.fields().end() ? "" : ToString(FromProto(found->second));
    cells.push_back(value.empty() || found->second.has_number_value() ? value : Text(value));
  }
  return cells;
}

}  // namespace

std::string FormatWinnersCsv(const std::vector<v1::Answer>& answers) {
  const bool shaped = std::ranges::any_of(answers, &v1::Answer::shapes_size);
  std::string text =
      Line({"problem,arch,gpu,origin,min_elements,max_elements,variant,policy,score,min,mean,max",
            std::string("workload,weight,speedup,low,high,seconds,base_seconds") +
                (shaped ? ",shape" : "")});
  for (const v1::Answer& answer : answers) {
    ForEachPlace(answer, [&](const Place& place, const v1::Result& result) {
      text += WinnerLines(answer, place, result, shaped);
    });
  }
  return text;
}

std::string FormatResultsCsv(const v1::ListResultsResponse& list) {
  std::set<std::string> names;
  const auto collect = [&](const auto& rows) {
    for (const auto& row : rows) {
      for (const auto& field : row.params().fields()) names.insert(field.first);
    }
  };
  collect(list.results());
  collect(list.failures());
  const Cells fixed{"policy", "origin", "status", "reason", "score", "min", "mean", "max"};
  Cells head{"variant"};
  for (const std::string& name : names) {
    const bool taken = name == head.front() || std::ranges::count(fixed, name) > 0;
    head.push_back(Text(taken ? "param " + name : name));
  }
  head.insert(head.end(), fixed.begin(), fixed.end());
  if (!list.results().empty()) {
    for (const v1::Speedup& s : list.results(0).speedups())
      head.push_back(Text("speedup " + WorkloadName(s.workload())));
  }
  const std::string origin = Word(list.environment().origin());
  std::string text = Line(head);
  for (const v1::Result& result : list.results()) {
    Cells cells = ParamCells(result.variant(), result.params(), names);
    cells.insert(cells.end(), {Text(result.policy()), origin, "ok", Text(result.disturbance())});
    AddSummary(result, cells);
    for (const v1::Speedup& s : result.speedups())
      cells.push_back(WasTried(s) ? Number(s.speedup()) : "");
    text += Line(cells);
  }
  for (const v1::FailedVariant& failed : list.failures()) {
    Cells cells = ParamCells(failed.variant(), failed.params(), names);
    cells.insert(cells.end(),
                 {Text(failed.policy()), origin, Word(failed.status()), Text(failed.reason())});
    cells.resize(head.size());
    text += Line(cells);
  }
  return text;
}

}  // namespace warpsweep
