#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "search/prove/arena.h"
#include "search/prove/stage_pacer.h"
#include "warpsweep/v1/job.pb.h"

namespace warpsweep {

inline constexpr double kDefaultRegressionLimit = 0.02;

// Takes a search's finalists to a proven winner and size bands, through confirm leases that must
// all run on one GPU. The best of many noisy tries looks better than it is, so samples that choose
// a variant never count towards its proof:
//
// 1. shortlist: all finalists on the job's workloads, to choose challengers and candidates.
// 2. placing: the best of each size on a ladder of sizes, to choose a variant for each.
// 3. proof: the chosen and the incumbents afresh, until their intervals decide and are narrow.
// 4. audit: the winners on other sizes and under other conditions, to take away what loses there.
class Confirmation {
 public:
  struct Setup {
    v1::Plan plan;                      // The plan's space is not needed.
    std::vector<v1::Result> finalists;  // They hold screening figures, and the best come first.
    std::optional<v1::Result> incumbent;
    std::vector<v1::Band> incumbent_bands;
    // Lists the job's sizes and the sizes between. If empty, only the job's sizes are used.
    std::vector<uint64_t> ladder;
    // A kernel built as a user would can be a tenth slower than it was screened, so the shortlist
    // runs such builds, unless it has more variants than this.
    size_t most_builds = SIZE_MAX;
    double regression_limit = kDefaultRegressionLimit;
    // Roughly limits the GPU time of the proof.
    double proof_seconds = std::numeric_limits<double>::infinity();
    std::vector<v1::ShapeWinner> incumbent_shapes;
    // Says whether a variant is legal on a workload. Without it, all are.
    std::function<bool(const v1::Variant&, const Workload&)> allows;
    bool only_measured_sizes = false;  // A band then holds no size between or beyond the job's.
    Audit::Setup audit;                // The default audits nothing.
    // The variants of these bands were proven elsewhere on a user's build. They are placed whatever
    // screening made of them, and must then be proven here like any other.
    std::vector<v1::ShapeWinner> favourites;
    // So much of the budget is left at the start.
    double seconds_left = std::numeric_limits<double>::infinity();
  };

  struct Verdict {
    std::vector<v1::ShapeWinner> shapes;
    std::vector<std::string> notes;
    v1::Result fastest;
    v1::Result winner;
    std::vector<v1::Band> bands;
    bool kept_incumbent = false;
  };

  explicit Confirmation(Setup setup);

  // Returns the lease to do now, or nullopt once there is a verdict.
  const std::optional<v1::Confirm>& next() const { return next_; }

  // Says how much of the budget is left, and how long the last lease took.
  struct Clock {
    double seconds_left;
    double seconds_taken;
  };

  // Takes the report of next(), whose times must be valid. With a clock, each stage is cut short to
  // fit the budget, though the proof not below a second.
  void Take(const v1::ConfirmReport& report, std::optional<Clock> clock = {});

  // Call this only once next() is empty.
  Verdict Conclude() const;

 private:
  enum class Stage : uint8_t { kShortlist, kPlacing, kProof, kAudit };

  // Drops the last finalists and thins the ladder, as far as the time that is left demands.
  void FitToBudget();
  void Ask(const Entries& entries, const std::map<std::string, uint32_t>& rounds);
  void Ask(const Entries& entries, StagePacer::Rounds rounds);
  // Adds a copy of each heat for each of the audit's conditions.
  void AddConditions(Entries& entries);
  void StartPlacing();
  void StartProof();
  void ContinueProof(double seconds_left);
  void AddImprecise(Entries& entries) const;
  void StartAudit();
  // Returns an arena's overall winner as a choice of all its sizes, followed by its bands.
  std::vector<Banding::Choice> Decide(const Arena& arena) const;
  // `claim` numbers the arena's first claim in the audit, and is moved past its last.
  v1::ShapeWinner Conclude(size_t arena, size_t& claim, std::vector<std::string>& notes) const;
  // Returns whether a band, or what the audit has left of one, is worth publishing.
  bool Stands(const Arena& arena, const Banding::Choice& band, bool whole) const;
  v1::Result ResultOf(const Trial& trial, const std::string& variant,
                      const std::vector<std::string>& workloads, Doubles weights) const;

  Setup setup_;
  StagePacer pacer_;
  std::map<std::string, v1::Result> variants_;  // Holds the variants that have not failed, by name.
  // Holds the job's and the ladder's workloads by name.
  std::map<std::string, Workload> workloads_;
  std::vector<Arena> arenas_;  // The first has all workloads, and each other has one shape.
  Stage stage_ = Stage::kShortlist;
  Trial choosing_;
  Trial placing_;
  Trial proof_;
  // Holds what Decide gave for each arena at the end of the proof. The audit has a claim for each
  // of these choices that is not the base.
  std::vector<std::vector<Banding::Choice>> decided_;
  std::optional<Audit> audit_;
  double proof_spent_ = 0;
  int looks_ = 0;
  size_t left_out_ = 0;  // There was no time for so many finalists.
  std::optional<v1::Confirm> next_;
};

}  // namespace warpsweep
