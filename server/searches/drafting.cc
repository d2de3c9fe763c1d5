#include "server/searches/drafting.h"

namespace warpsweep {

Drafting::Purpose Drafting::PurposeOf(const std::string& variant) const {
  if (rebuilding_.contains(variant)) return Purpose::kRebuild;
  return trial_ && trial_->Awaits(variant) ? Purpose::kTrial : Purpose::kNew;
}

bool Drafting::IsDraft(const std::string& variant) const {
  const Purpose purpose = PurposeOf(variant);
  return purpose == Purpose::kTrial || (purpose == Purpose::kNew && in_use());
}

std::optional<v1::Variant> Drafting::Next(uint32_t compilers, bool new_is_left) {
  if (auto variant = trial_ && new_is_left ? trial_->Next() : std::nullopt) return variant;
  if (new_is_left && rebuilding_.size() >= std::max(1U, compilers / 4)) return std::nullopt;
  const std::optional<DraftLeaders::Draft> draft = leaders_.Take();
  if (!draft) return std::nullopt;
  v1::Variant variant = space_.ToVariant(draft->point);
  rebuilding_[variant.name()] = draft->score;
  return variant;
}

void Drafting::Learn(const v1::Measurement& measurement, Observation& observation,
                     uint64_t kernel) {
  const std::string& name = measurement.variant().name();
  const bool timed = !measurement.has_failure() && measurement.same_as().empty();
  if (PurposeOf(name) == Purpose::kTrial) return trial_.value().Add(measurement, observation.score);
  const auto rebuilt = rebuilding_.extract(name);
  if (rebuilt && trial_ && timed && trial_->Overturns(name, rebuilt.mapped(), observation.score))
    leaders_.OpenAll();
  if (!measurement.draft()) {
    if (trial_ && timed) trial_->AddFull(measurement, observation.score);
    return;
  }
  if (timed) {
    leaders_.Add(observation);
    cutoffs_.Add(observation, kernel);
  }
  const double scale = trial_ ? trial_->scale() : 1;
  observation.score *= scale;
  for (double& speedup : observation.speedups) speedup *= scale;
}

}  // namespace warpsweep
