#include "server/bandwidth.h"

#include <algorithm>

#include "core/error.h"
#include "kernels/registry.h"

namespace warpsweep {

double Ceiling(const v1::Calibration& card) {
  return std::max(card.copy_gb_per_second(), card.triad_gb_per_second());
}

Bandwidth::Bandwidth(v1::Problem problem, std::optional<Spec> own, const v1::Calibration& card)
    : problem_(std::move(problem)), own_(std::move(own)), ceiling_(Ceiling(card)) {}

uint64_t Bandwidth::OwnBytes(const Workload& workload, const std::string& phase) const {
  uint64_t sum = 0;
  const auto& phases = own_->message().phases();
  for (int p = 0; p < phases.size(); ++p) {
    if (phases[p].untimed() || (!phase.empty() && phase != phases[p].name())) continue;
    const uint64_t bytes = own_->PhaseBytes(p, workload);
    if (bytes == 0) return 0;
    sum += bytes;
  }
  return sum;
}

uint64_t Bandwidth::Bytes(const Workload& workload, const std::string& phase) const {
  try {
    if (own_) return OwnBytes(workload, phase);
    // Another tool's kernel has no options, whatever it is called.
    const Family* family = problem_.options().empty() ? nullptr : FindFamily(problem_);
    return family == nullptr
               ? 0
               : Elements(workload) * family->BytesPerElement(family->Normalize(problem_));
  } catch (const Error&) {
    // A spec's expression need not work between its sizes, and a recording's options may be odd.
    return 0;
  }
}

void Bandwidth::Add(v1::Result& result) const {
  for (v1::Speedup& speedup : *result.mutable_speedups()) {
    if (speedup.seconds() == 0) continue;
    speedup.set_gb_per_second(static_cast<double>(Bytes(speedup.workload())) / speedup.seconds() /
                              1e9);
    if (ceiling_ > 0) speedup.set_percent_of_ceiling(100 * speedup.gb_per_second() / ceiling_);
  }
}

void Bandwidth::Add(v1::Search& search) const {
  if (search.has_fastest()) Add(*search.mutable_fastest());
  if (search.has_winner()) Add(*search.mutable_winner());
  for (v1::Band& band : *search.mutable_bands()) Add(*band.mutable_result());
  for (v1::Verified& verified : *search.mutable_verified()) Add(*verified.mutable_result());
  for (v1::Profile& profile : *search.mutable_profiles()) {
    for (v1::PhaseProfile& phase : *profile.mutable_phases())
      phase.set_algorithm_bytes(Bytes(profile.workload(), phase.name()));
  }
}

}  // namespace warpsweep
