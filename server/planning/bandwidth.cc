#include "server/planning/bandwidth.h"

#include <algorithm>

#include "core/error.h"
#include "core/space/shapes.h"
#include "server/fleet/fleet_health.h"

namespace warpsweep {

Bandwidth::Bandwidth(v1::Problem problem, TunablePtr tunable, const v1::Calibration& card)
    : problem_(std::move(problem)), tunable_(std::move(tunable)), ceiling_(Ceiling(card)) {}

uint64_t Bandwidth::Bytes(const Workload& workload, const std::string& phase) const {
  try {
    return tunable_->Bytes(problem_, workload, phase);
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
  if (search.has_winner())
    ChangeEachPlace(search, [&](const Place& /*place*/, v1::Result& result) { Add(result); });
  for (v1::Verified& verified : *search.mutable_verified()) Add(*verified.mutable_result());
  for (v1::Profile& profile : *search.mutable_profiles()) {
    for (v1::PhaseProfile& phase : *profile.mutable_phases())
      phase.set_algorithm_bytes(Bytes(profile.workload(), phase.name()));
  }
}

}  // namespace warpsweep
