#pragma once

#include <vector>

#include "db/sqlite.h"
#include "search/confirmation.h"
#include "search/strategy.h"
#include "search/verification.h"

// What a search takes from earlier ones.
namespace warpsweep {

// Nothing if the variant is not in the space.
std::optional<Observation> ToObservation(const Space& space, Doubles weights,
                                         const v1::Measurement& measurement);

// From the nearest searches of the same kernel: on other GPUs, types and toolchains, or imported.
std::vector<Prior> LoadPriors(db::Connection& db, const v1::Search& search, const v1::Plan& plan,
                              const Space& space);

// What a verifying job measures: the variants that it names, or else the winners that `best` gives
// for the GPU. Throws if there are none.
std::vector<Verification::Subject> LoadSubjects(db::Connection& db, const v1::JobSpec& spec,
                                                const v1::Plan& plan,
                                                const std::vector<v1::Variant>& named,
                                                const v1::Environment& environment);

// Adds the published winner and bands, which a new winner must beat. A replay can time only those
// that its `coverage` holds.
void AddIncumbents(db::Connection& db, const v1::Environment& environment, const v1::Plan* coverage,
                   Confirmation::Setup& setup);

}  // namespace warpsweep
