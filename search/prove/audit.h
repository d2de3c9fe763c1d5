#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/random.h"
#include "search/prove/trial.h"

namespace warpsweep {

// Whether a variant is slower than `floor` times the base on a workload of the trial, by more than
// the same machine code differs from one program to another.
bool Loses(const Trial& trial, const std::string& variant, const std::string& workload,
           double floor);

// Whether a variant loses on one of the workloads under one of the conditions, as far as it has run
// so.
bool LosesUnder(const std::vector<std::string>& conditions, const Trial& trial,
                const std::string& variant, const std::vector<Workload>& workloads, double floor);

// Tries proven winners where the proof did not: on random sizes between the measured ones, and
// under the conditions that callers may bring. It can only take a winner away, so its samples need
// not be kept apart from those that choose where it looks next.
class Audit {
 public:
  struct Setup {
    std::vector<std::string> conditions;  // These are kWarm, kMisaligned and the like.
    v1::SizeRule rule;                    // Only such sizes are tried.
    size_t sizes = 0;                     // At most so many new sizes are drawn at first.
    double seconds = 0;                   // The audit takes about this much GPU time.
    uint64_t seed = 0;
    // Gives the items that a variant's block takes at a time, or 0. It may be empty.
    std::function<uint64_t(const v1::Variant&)> tile;
    uint64_t sm_count = 0;
  };

  // A winner's claim to a range of sizes. Both ends are 0 if the workloads have no size.
  struct Claim {
    v1::Variant variant;
    uint64_t low = 0;
    uint64_t high = 0;
    std::vector<v1::Speedup> proven;  // The audit's workloads are these, with other sizes.
    double floor = 1;
  };

  struct Span {
    uint64_t low;
    uint64_t high;
  };

  // `asked` has the job's own sizes.
  Audit(Setup setup, std::vector<Claim> claims, const std::vector<uint64_t>& asked);

  // Holds the lease to do now, or nothing once the audit is over.
  const std::optional<v1::Confirm>& next() const { return next_; }

  // Takes the checked report of next().
  void Take(const v1::ConfirmReport& report);

  // Returns the parts of a claim that hold. A part ends at a size where its variant was measured.
  std::vector<Span> Kept(size_t claim) const;

  // Describes the claim's worst loss, or returns an empty string if the whole claim holds.
  std::string WorstLoss(size_t claim) const;

 private:
  // Holds how a claim fares at one size.
  struct Point {
    double worst = 2;
    bool lost = false;
    std::string workload;  // The worst speedup is on this workload.
  };

  std::map<uint64_t, Point> Points(size_t claim) const;
  // Returns about what trying a size costs.
  double Cost(const Claim& claim, uint64_t size) const;
  void Try(size_t claim, uint64_t size, bool every_setting, Heats& heats);
  // Tries as many of the sizes as `seconds` allow. Costly sizes are thinned out first.
  void TrySome(const std::vector<std::pair<size_t, uint64_t>>& sizes, double seconds, Heats& heats);
  void TryNewWaves(Heats& heats);
  void DrawAcross(Heats& heats);
  void DrawNearWeakest(Heats& heats);

  Setup setup_;
  std::vector<Claim> claims_;
  Random random_;
  std::vector<std::map<std::string, Workload>> tried_;  // Holds each claim's workloads, by name.
  Trial trial_;
  int draws_ = 0;
  std::optional<v1::Confirm> next_;
};

}  // namespace warpsweep
