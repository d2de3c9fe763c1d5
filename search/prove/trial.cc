#include "search/prove/trial.h"

#include <algorithm>

#include "core/results/result.h"
#include "core/results/tick.h"
#include "core/space/space.h"

namespace warpsweep {

v1::Heat& Heats::Add(const Workload& workload, uint32_t rounds) {
  const auto [entry, is_new] = heats_.emplace(WorkloadName(workload), confirm_.heats_size());
  if (is_new) {
    v1::Heat& heat = *confirm_.add_heats();
    *heat.mutable_workload() = workload;
    heat.set_rounds(rounds);
  }
  return *confirm_.mutable_heats(entry->second);
}

void Heats::Add(const Workload& workload, uint32_t rounds, const v1::Variant& variant) {
  const auto [entry, is_new] = variants_.emplace(variant.name(), confirm_.variants_size());
  if (is_new) *confirm_.add_variants() = variant;
  v1::Heat& heat = Add(workload, rounds);
  if (std::ranges::count(heat.variants(), entry->second) == 0) heat.add_variants(entry->second);
}

std::optional<v1::Confirm> Heats::Lease() const {
  return heats_.empty() ? std::nullopt : std::optional(confirm_);
}

void Trial::Add(const v1::HeatReport& heat) {
  Column& column = columns_[WorkloadName(heat.workload())];
  column.workload = heat.workload();
  if (column.first_rounds == 0) column.first_rounds = heat.base().gpu_seconds().size();
  const auto add = [&](const std::string& variant, const v1::Samples& samples) {
    Cell& cell = column.cells[variant];
    Append(heat.base(), cell.base);
    Append(samples, cell.variant);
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
  return ran ? At(variant, workload).variant.gpu_seconds().size() : 0;
}

v1::Speedup Trial::Speedup(const std::string& variant, const std::string& workload) const {
  const Cell& cell = At(variant, workload);
  const Workload& axes = columns_.at(workload).workload;
  v1::Speedup speedup = variant == kBase
                            ? MakeBaseSpeedup(axes, cell.base.gpu_seconds())
                            : MakeSpeedup(axes, CompareSamples(cell.base, cell.variant),
                                          cell.variant.gpu_seconds().size());
  AddDetails(cell.base, cell.variant, speedup);
  return speedup;
}

Estimate Trial::Against(const std::string& variant, const std::string& rival,
                        const std::string& workload) const {
  const Cell& cell = At(variant, workload);
  return EstimateSpeedup(
      CompareSamples(rival == kBase ? cell.base : At(rival, workload).variant, cell.variant));
}

double Trial::Cost(const std::string& variant, const std::string& workload) const {
  return Median(At(variant, workload).variant.gpu_seconds()) + kSampleOverheadSeconds;
}

std::optional<v1::Confirm> Trial::TopUp(const v1::Confirm& done) const {
  Heats heats;
  for (const v1::Heat& heat : done.heats()) {
    const std::string workload = WorkloadName(heat.workload());
    if (Count(kBase, workload) == 0) continue;
    const Doubles base = At(kBase, workload).variant.gpu_seconds();
    // The first rounds alone set the number, so that a heat is topped up only once.
    const Doubles first = base.subspan(0, columns_.at(workload).first_rounds);
    const auto wanted = static_cast<size_t>(SamplesToResolve(CoarseTick(first), Median(first)));
    if (wanted <= base.size()) continue;
    for (const uint32_t index : heat.variants()) {
      const v1::Variant& variant = done.variants(static_cast<int>(index));
      if (Count(variant.name(), workload) > 0)
        heats.Add(heat.workload(), static_cast<uint32_t>(wanted - base.size()), variant);
    }
  }
  std::optional<v1::Confirm> lease = heats.Lease();
  if (lease) lease->set_as_screened(done.as_screened());
  return lease;
}

}  // namespace warpsweep
