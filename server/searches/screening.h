#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "db/sqlite.h"
#include "search/choose/inert_parameters.h"
#include "search/prove/compiler_trial.h"
#include "search/prove/leaderboard.h"
#include "server/searches/backlog.h"
#include "server/searches/chore.h"
#include "server/searches/drafting.h"
#include "server/searches/pacing.h"
#include "server/searches/proposer.h"
#include "server/searches/search_setup.h"

namespace warpsweep {

// The first part of a search: it says which variants to time next, learns from their results, and
// names the finalists. It keeps the search's counts and notes up to date. Not thread-safe.
class Screening {
 public:
  // Rebuilds itself from the stored results, which can take seconds. The other three arguments must
  // outlive it.
  Screening(db::Connection& db, const SearchSetup& setup, v1::Search& search, Timetable& timetable);

  // These are the batches that wait for a worker, whether new or taken back.
  Backlog& backlog() { return backlog_; }

  // Whether nothing may be proposed until a worker has said which values the base has.
  bool awaits_survey() const { return awaits_survey_; }
  void TakeSurvey(const google::protobuf::Struct& base_values);

  // Takes a waiting batch for a timing or a compiling slot, if there is one.
  std::optional<Backlog::Batch> NextBatch(bool timing, uint32_t compilers);

  // Once nothing new will be compiled, gives each likely finalist once, to be built ahead of time.
  std::optional<v1::Variant> NextToPrebuild(uint32_t compilers);

  // Makes a chore that adds batches for so many free slots, unless no more are to be had now.
  // `compilers` counts those of all the search's workers.
  std::optional<Chore> Propose(uint32_t compilers, uint32_t timing, uint32_t compiling);
  bool proposing() const { return proposing_ > 0; }

  // Whether batches are waiting, or more can be proposed.
  bool HasWork() const {
    return !backlog_.empty() || !ready_to_time_.empty() || !AtLimit() || drafting_.has_leaders();
  }

  // Completes a lease that has its variants.
  void Fill(v1::Screen& screen);

  void Learn(const v1::Measurement& measurement);
  void CountFailure(const std::string& variant, const v1::Failure& failure);

  // Starts the ranking afresh, after the plan has lost workloads.
  void Replan();

  // Ends screening if its time or its variants are used up, and returns whether it did.
  bool EndIfDue(bool leases_out);

  bool AllFailed() const { return search_.failed() >= search_.evaluated(); }
  bool SawFailure(v1::VariantStatus status) const { return failures_.contains(status); }
  std::string WhyAllFailed() const;

  // Whether nvcc has built the screened code, which is then what a user would get.
  bool BuiltByNvcc() const;

  // Once screening has ended, gives the names of the best variants. Their neighbours are added
  // until there are `with_neighbours`.
  std::vector<std::string> Finalists(size_t with_neighbours) const;

 private:
  struct Failures {
    uint64_t count = 0;
    std::string example;
  };

  Screening(db::Connection& db, const SearchSetup& setup, v1::Search& search, Timetable& timetable,
            Domain variants);

  const Domain& domain() const { return proposer_->domain(); }
  std::optional<Observation> Observe(const v1::Measurement& measurement) const;
  // Returns whether the result is of this search's space and workloads, and so was taken.
  bool Inherit(const v1::Measurement& measurement);
  void Receive(Proposer::Delivery delivery);
  bool AtLimit() const;
  bool IsLate() const;
  std::vector<Point> Leaders() const;
  void Count(const v1::Measurement& measurement, Drafting::Purpose purpose);
  void Note(const std::string& note);

  const SearchSetup& setup_;
  v1::Search& search_;
  Timetable& timetable_;
  const Tunable::Traits traits_;
  const uint64_t distinct_;  // The space has so many variants. It is 0 if they are uncounted.
  const std::shared_ptr<Proposer> proposer_;
  Leaderboard leaderboard_;
  std::vector<Point> leaders_;  // These are set as screening ends.
  InertParameters inert_;
  CompilerTrial compilers_;
  Drafting drafting_;
  std::map<std::string, double> prebuilt_;  // Says when each variant's prebuild was handed out.
  // Holds the seconds that NVRTC took for a user's slow variants. nvcc will take about as long.
  std::map<std::string, double> slow_builds_;
  std::map<v1::VariantStatus, Failures> failures_;

  // Earlier jobs left so many distinct variants. It is 0 if they are uncounted.
  uint64_t untried_ = 0;
  uint64_t proposed_ = 0;  // So many variants are evaluated, leased or waiting.
  bool exhausted_ = false;
  bool awaits_survey_ = false;
  int proposing_ = 0;  // So many chores are under way.
  bool came_back_empty_ = false;
  // Nothing was left to time with this many results, so there is no use in asking before the next.
  std::optional<uint64_t> nothing_to_time_at_;
  Backlog backlog_;
  std::deque<Proposer::Batch> ready_to_time_;
  ChoreOwner chores_;
};

}  // namespace warpsweep
