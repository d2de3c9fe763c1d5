#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/space/space.h"
#include "search/prove/draft_leaders.h"
#include "search/prove/draft_trial.h"
#include "search/prove/leaderboard.h"

namespace warpsweep {

// Says which of a search's variants are built as drafts, and which are measured a second time: as
// drafts for the trial, or in full because their drafts lead or are spot checks. Not thread-safe.
class Drafting {
 public:
  enum class Purpose : uint8_t { kNew, kTrial, kRebuild };

  // Without a `trial`, no drafts are made. `space` must outlive it.
  Drafting(const Space& space, std::optional<DraftTrial> trial, Leaderboard empty)
      : space_(space), trial_(std::move(trial)), cutoffs_(std::move(empty)) {}

  Purpose PurposeOf(const std::string& variant) const;
  bool IsDraft(const std::string& variant) const;

  // Returns a variant to measure again, if one is due. Rebuilding takes a part of the `compilers`,
  // unless nothing `new_is_left`.
  std::optional<v1::Variant> Next(uint32_t compilers, bool new_is_left);
  bool has_leaders() const { return !leaders_.empty(); }
  bool in_use() const { return trial_ && trial_->passed(); }

  // Takes any result, and puts a draft's observation on the scale of the full builds.
  void Learn(const v1::Measurement& measurement, Observation& observation, uint64_t kernel);

  // Says that NVRTC, which makes the drafts, cannot build this kernel.
  void GiveUp() {
    if (trial_) trial_->GiveUp();
  }

  void SetCutoffs(v1::Screen& screen) const { cutoffs_.SetCutoffs(screen); }

  // Counts the leading drafts whose full builds have not been measured.
  size_t CountUnmeasured() const { return rebuilding_.size() + leaders_.CountOpen(); }

  std::string note() const { return trial_ ? trial_->note() : ""; }

 private:
  const Space& space_;
  std::optional<DraftTrial> trial_;
  DraftLeaders leaders_;
  Leaderboard cutoffs_;
  std::map<std::string, double> rebuilding_;  // Holds each variant's score as a draft.
};

}  // namespace warpsweep
