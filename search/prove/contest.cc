#include "search/prove/contest.h"

#include <algorithm>

#include "core/space/space.h"

namespace warpsweep {
namespace {

bool Ran(const Contest& contest, const Trial& trial, const std::string& variant) {
  return std::ranges::all_of(contest.workloads,
                             [&](const std::string& w) { return trial.Count(variant, w) > 0; });
}

std::vector<Estimate> Compare(const Contest& contest, const Trial& trial,
                              const std::string& variant, const std::string& rival) {
  std::vector<Estimate> speedups;
  speedups.reserve(contest.workloads.size());
  for (const std::string& w : contest.workloads)
    speedups.push_back(trial.Against(variant, rival, w));
  return speedups;
}

// An incumbent was proven once, so it stays unless the fresh figures speak against it.
bool Holds(const Contest& contest, const Trial& trial) {
  if (contest.incumbent == kBase || !Ran(contest, trial, contest.incumbent)) return false;
  const std::vector<Estimate> speedups = Compare(contest, trial, contest.incumbent, kBase);
  return WeightedMean(speedups, contest.weights).low > 1 &&
         std::ranges::all_of(speedups, [&](const Estimate& s) { return s.value >= contest.floor; });
}

// Marks the workloads that make up most of the score's uncertainty.
void MarkWidest(const Contest& contest, const std::vector<Estimate>& speedups,
                std::vector<bool>& open) {
  std::vector<double> widths;
  widths.reserve(speedups.size());
  for (size_t w = 0; w < speedups.size(); ++w) {
    widths.push_back(contest.weights[w] * (speedups[w].high - speedups[w].low));
  }
  const double widest = std::ranges::max(widths);
  for (size_t w = 0; w < widths.size(); ++w) open[w] = open[w] || widths[w] >= widest / 2;
}

// If the proof is open, this marks the workloads whose samples would settle it.
Proof Judge(const Contest& contest, const Trial& trial, const std::string& variant,
            const std::string& rival, std::vector<bool>& open) {
  if (!Ran(contest, trial, variant)) return Proof::kRefuted;
  const std::vector<Estimate> speedups = Compare(contest, trial, variant, kBase);
  Proof proof = AtLeast(WeightedMean(speedups, contest.weights), 1 + kLeastGain);
  if (proof == Proof::kOpen) MarkWidest(contest, speedups, open);
  for (size_t w = 0; w < speedups.size(); ++w) {
    const Proof safe = AtLeast(speedups[w], contest.floor);
    open[w] = open[w] || safe == Proof::kOpen;
    proof = std::max(proof, safe);
  }
  if (rival != kBase) {
    const std::vector<Estimate> margins = Compare(contest, trial, variant, rival);
    const Proof beats = AtLeast(WeightedMean(margins, contest.weights), 1 + kLeastGain / 2);
    if (beats == Proof::kOpen) MarkWidest(contest, margins, open);
    proof = std::max(proof, beats);
  }
  return proof;
}

}  // namespace

Proof AtLeast(const Estimate& speedup, double floor) {
  if (speedup.low >= floor) return Proof::kProven;
  return speedup.high < floor ? Proof::kRefuted : Proof::kOpen;
}

void Contest::AddOpen(const Trial& trial, Entries& entries) const {
  const std::string rival = Holds(*this, trial) ? incumbent : kBase;
  const auto enter = [&](const std::string& variant, const std::string& against) {
    std::vector<bool> open(workloads.size());
    const Proof proof = Judge(*this, trial, variant, against, open);
    for (size_t w = 0; w < workloads.size() && proof == Proof::kOpen; ++w) {
      if (!open[w]) continue;
      entries[workloads[w]].insert(variant);
      if (against != kBase) entries[workloads[w]].insert(against);
    }
    return proof;
  };
  if (incumbent != kBase) enter(incumbent, kBase);
  for (const std::string& challenger : challengers) {
    if (challenger != incumbent && enter(challenger, rival) == Proof::kProven) break;
  }
}

std::string Contest::Decide(const Trial& trial) const {
  std::string rival = Holds(*this, trial) ? incumbent : kBase;
  for (const std::string& challenger : challengers) {
    std::vector<bool> open(workloads.size());
    if (challenger != incumbent && Judge(*this, trial, challenger, rival, open) == Proof::kProven) {
      return challenger;
    }
  }
  return rival;
}

}  // namespace warpsweep
