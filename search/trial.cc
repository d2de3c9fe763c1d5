#include "search/trial.h"

#include "core/result.h"
#include "core/space.h"

namespace warpsweep {

void Trial::Add(const v1::HeatReport& heat) {
  Column& column = columns_[WorkloadName(heat.workload())];
  column.workload = heat.workload();
  const auto add = [&](const std::string& variant, const v1::Samples& samples) {
    Cell& cell = column.cells[variant];
    const auto& base = heat.base().gpu_seconds();
    cell.base.insert(cell.base.end(), base.begin(), base.end());
    cell.variant.insert(cell.variant.end(), samples.gpu_seconds().begin(),
                        samples.gpu_seconds().end());
  };
  add(kBase, heat.base());
  for (const auto& [variant, samples] : heat.variants()) add(variant, samples);
}

void Trial::Remove(const std::string& variant) {
  for (auto& [name, column] : columns_) column.cells.erase(variant);
}

const Trial::Cell& Trial::At(const std::string& variant, const std::string& workload) const {
  return columns_.at(workload).cells.at(variant);
}

size_t Trial::Count(const std::string& variant, const std::string& workload) const {
  const auto column = columns_.find(workload);
  const bool ran = column != columns_.end() && column->second.cells.contains(variant);
  return ran ? At(variant, workload).variant.size() : 0;
}

v1::Speedup Trial::Speedup(const std::string& variant, const std::string& workload) const {
  const Cell& cell = At(variant, workload);
  const Workload& axes = columns_.at(workload).workload;
  return variant == kBase ? MakeBaseSpeedup(axes, cell.base)
                          : MakeSpeedup(axes, cell.base, cell.variant);
}

Estimate Trial::Against(const std::string& variant, const std::string& rival,
                        const std::string& workload) const {
  const Cell& cell = At(variant, workload);
  return EstimateSpeedup(rival == kBase ? cell.base : At(rival, workload).variant, cell.variant);
}

double Trial::Seconds(const std::string& variant, const std::string& workload) const {
  return Median(At(variant, workload).variant);
}

}  // namespace warpsweep
