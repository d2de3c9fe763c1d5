#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "warpsweep/v1/types.pb.h"

namespace warpsweep {

// Finds out whether drafts are much cheaper than full builds and rank a search's variants alike. To
// that end, some variants that were measured in full are measured again as drafts.
class DraftTrial {
 public:
  // The first `warm_up` results are passed over, since their compilers had no precompiled header.
  explicit DraftTrial(size_t warm_up) : warm_up_(warm_up) {}

  // Takes the result of a full build that worked, with its score.
  void AddFull(const v1::Measurement& measurement, double score);

  // Returns a variant to measure as a draft, if one is due.
  std::optional<v1::Variant> Next();
  bool due() const { return verdict_ == Verdict::kOpen && slow_ && !untried_.empty(); }

  // Ends the trial without a verdict, since the kernel can have no drafts.
  void GiveUp() { verdict_ = Verdict::kFailed; }

  // Whether Next has given the variant, and Add has not had it.
  bool Awaits(const std::string& variant) const { return awaited_.contains(variant); }

  // `score` is 0 if the draft has failed.
  void Add(const v1::Measurement& measurement, double score);

  // Takes the scores of a draft that was later built in full. Returns whether the draft has hidden
  // a good variant, which overturns a verdict for drafts.
  bool Overturns(const std::string& variant, double draft_score, double full_score);

  bool passed() const { return verdict_ == Verdict::kPassed; }

  // A draft's score times this is about what the full build would score.
  double scale() const { return scale_; }

  // Gives the verdict with its figures, or an empty string if there is none.
  const std::string& note() const { return note_; }

 private:
  enum class Verdict : uint8_t { kOpen, kPassed, kFailed };

  struct Full {
    v1::Variant variant;
    double score = 0;
    double seconds = 0;
  };

  void Judge();

  size_t warm_up_;
  std::deque<double> latest_seconds_;
  bool slow_ = false;
  std::deque<Full> untried_;
  std::map<std::string, Full> awaited_;
  std::vector<double> full_scores_;
  std::vector<double> draft_scores_;
  double full_seconds_ = 0;
  double draft_seconds_ = 0;
  Verdict verdict_ = Verdict::kOpen;
  double scale_ = 1;
  std::string note_;
};

}  // namespace warpsweep
