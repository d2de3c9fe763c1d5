#include "formats/record.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "core/results/statistics.h"
#include "formats/json.h"

namespace warpsweep {
namespace {

void AddMedians(Json& json) {
  if (!json.is_structured()) return;
  for (Json& child : json) AddMedians(child);
  for (const std::string clock : {"gpu", "wall"}) {
    const auto samples = json.find(clock + "_seconds");
    if (samples == json.end() || !samples->is_array()) continue;
    // The median is computed before the key is added, since adding a key moves the other members.
    const Json median =
        samples->empty() ? Json() : Json(Median(samples->get<std::vector<double>>()));
    json[clock + "_median_seconds"] = median;
  }
}

std::string RecordText(Json json) {
  AddMedians(json);
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Returns an object's text without its closing brace and the `later` members, which can then
// follow.
std::string OpenObject(Json json, std::initializer_list<const char*> later) {
  for (const char* key : later) json.erase(key);
  std::string text = RecordText(std::move(json));
  text.pop_back();
  return text;
}

void AppendList(const char* key, std::vector<std::string> entries, std::string& text) {
  text += fmt::format(",\"{}\":[", key);
  for (size_t i = 0; i < entries.size(); ++i)
    text += (i == 0 ? "" : ",") + std::exchange(entries[i], {});
  text += ']';
}

}  // namespace

RecordWriter::RecordWriter(v1::Job job) : job_(std::move(job)), searches_(job_.searches_size()) {}

void RecordWriter::Add(int search, v1::SearchRecord part) {
  Search& whole = searches_.at(search);
  for (const v1::Measurement& entry : part.measurements())
    whole.measurements.push_back(RecordText(ToJson(entry)));
  for (const v1::SearchRecord::Report& entry : part.reports())
    whole.reports.push_back(RecordText(ToJson(entry)));
  part.clear_measurements();
  part.clear_reports();
  whole.rest.MergeFrom(part);
}

std::string RecordWriter::Finish() {
  Json job{{"format", "warpsweep-record"}, {"version", 1}};
  job.update(ToJson(job_));
  std::string text = OpenObject(job, {"searches"}) + ",\"searches\":[";
  for (size_t i = 0; i < searches_.size(); ++i) {
    Json& search = job["searches"][i];
    search.update(ToJson(searches_[i].rest));
    text += (i == 0 ? "" : ",") + OpenObject(search, {"measurements", "reports"});
    AppendList("measurements", std::move(searches_[i].measurements), text);
    AppendList("reports", std::move(searches_[i].reports), text);
    text += '}';
  }
  text += "]}\n";
  return text;
}

}  // namespace warpsweep
