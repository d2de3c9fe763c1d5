#include "formats/record.h"

#include <nlohmann/json.hpp>

#include "core/statistics.h"
#include "formats/json.h"

namespace warpsweep {
namespace {

void AddMedians(Json& json) {
  if (!json.is_structured()) return;
  for (Json& child : json) AddMedians(child);
  for (const std::string clock : {"gpu", "wall"}) {
    const auto samples = json.find(clock + "_seconds");
    if (samples == json.end() || !samples->is_array()) continue;
    // Before the key is added, which moves the others.
    const Json median =
        samples->empty() ? Json() : Json(Median(samples->get<std::vector<double>>()));
    json[clock + "_median_seconds"] = median;
  }
}

}  // namespace

std::string FormatRecord(const v1::Job& job, const std::vector<v1::SearchRecord>& records) {
  Json json{{"format", "warpsweep-record"}, {"version", 1}};
  json.update(ToJson(job));
  for (size_t i = 0; i < records.size(); ++i) json["searches"][i].update(ToJson(records[i]));
  AddMedians(json);
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace warpsweep
