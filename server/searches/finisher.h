#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/text.h"
#include "db/sqlite.h"
#include "search/prove/confirmation.h"
#include "server/searches/search_setup.h"

namespace warpsweep {

// The last part of a search, which runs on one GPU through a series of confirm leases: proving a
// winner, verifying one, or profiling. Not thread-safe.
class Finisher {
 public:
  virtual ~Finisher() = default;

  // The lease to do now, or nothing once the search can be concluded.
  virtual const std::optional<v1::Confirm>& next() const = 0;

  // Takes the checked report of next(). With a clock, the remaining work is cut to the budget.
  virtual void Take(const v1::ConfirmReport& report, std::optional<Confirmation::Clock> clock) = 0;

  // Writes the outcome into the search.
  virtual void Conclude(v1::Search& search) const = 0;

  // Stores what the concluded search changes for `best`. It may add a note to the search.
  virtual void Publish(db::Connection& db, v1::Search& search) const = 0;
};

// What screening leaves to the proof.
struct Handover {
  std::vector<std::string> finalists;
  size_t most_builds = SIZE_MAX;  // This and the next are described in Confirmation::Setup.
  double proof_seconds = 0;
  double audit_seconds = 0;
  double seconds_left = HUGE_VAL;
  bool knows_conditions = true;  // A worker of release 0.1 times neither warm nor misaligned calls.
  bool sizes_between = true;     // Bands may be placed between the job's sizes.
  // A replay can time only what its recording holds. It is null on a real GPU.
  std::shared_ptr<const v1::Plan> coverage;
};

// Proves the best of the finalists against the base and against the published winners.
std::unique_ptr<Finisher> MakeProof(db::Connection& db, const SearchSetup& setup,
                                    const v1::Search& search, const Handover& handover);

// Verifies or profiles the variants that the job names, or else the winners that `best` gives for
// the GPU. Throws if there is nothing to verify.
std::unique_ptr<Finisher> MakeVerifier(db::Connection& db, const SearchSetup& setup,
                                       const v1::Environment& environment, double proof_seconds);
std::unique_ptr<Finisher> MakeProfiler(db::Connection& db, const SearchSetup& setup,
                                       const v1::Environment& environment);

// Says where a finisher's results come from.
class Provenance {
 public:
  void Take(const v1::ConfirmReport& report) { compiler_ = Printable(report.compiler(), 16); }

  void Stamp(const v1::Search& search, v1::Result& result) const {
    result.set_origin(search.environment().origin());
    result.set_compiler(compiler_);
  }

 private:
  std::string compiler_;
};

}  // namespace warpsweep
