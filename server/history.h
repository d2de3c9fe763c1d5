#pragma once

#include <functional>
#include <vector>

#include "db/sqlite.h"
#include "search/confirmation.h"
#include "search/strategy.h"
#include "search/verification.h"
#include "warpsweep/v1/client_service.pb.h"

// What a search takes from earlier ones.
namespace warpsweep {

// Nothing if the variant is not in the space.
std::optional<Observation> ToObservation(const Space& space, Doubles weights,
                                         const v1::Measurement& measurement);

// From the nearest searches of the same kernel: on other GPUs, types and toolchains, or imported.
std::vector<Prior> LoadPriors(db::Connection& db, const v1::Search& search, const v1::Plan& plan,
                              const Space& space);

// The results of the jobs that `job` continues, where they were measured in the same setting.
void ForEachInherited(db::Connection& db, const v1::Job& job, const v1::Environment& environment,
                      const std::function<void(const v1::Measurement&)>& visit);

// What `best` gives for a GPU: its model's winner, or else its architecture's.
std::optional<v1::Answer> AnswerFor(db::Connection& db, const v1::Problem& problem,
                                    const v1::Environment& environment);

// What a verifying job measures: the variants that it names, or else the winners that `best` gives
// for the GPU. Throws if there are none.
std::vector<Verification::Subject> LoadSubjects(db::Connection& db, const v1::JobSpec& spec,
                                                const v1::Plan& plan,
                                                const std::vector<v1::Variant>& named,
                                                const v1::Environment& environment);

// Of the plan's largest workload: the named variants, or else the winner there.
v1::Confirm ProfileLease(db::Connection& db, const v1::Plan& plan, std::vector<v1::Variant> named,
                         const v1::Environment& environment);

// Adds the published winner and bands, which a new winner must beat. A replay can time only those
// that its `coverage` holds.
void AddIncumbents(db::Connection& db, const v1::Environment& environment, const v1::Plan* coverage,
                   Confirmation::Setup& setup);

}  // namespace warpsweep
