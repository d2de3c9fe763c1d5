#include "search/prove/bands.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/space/space.h"
#include "search/prove/audit.h"

namespace warpsweep {
namespace {

constexpr double kMostSteps = 32;

// These costs are in units of log speedup on one rung.
constexpr double kSwitchCost = 0.015;
constexpr double kVariantCost = kLeastGain / 2;

}  // namespace

std::vector<uint64_t> SizesBetween(const std::vector<uint64_t>& sizes) {
  std::set<uint64_t> all(sizes.begin(), sizes.end());
  const std::vector<double> given(all.begin(), all.end());
  const double per_octave = std::min(2.0, kMostSteps / std::log2(given.back() / given.front() + 1));
  for (size_t i = 0; i + 1 < given.size(); ++i) {
    const double octaves = std::log2(given[i + 1] / given[i]);
    const auto steps = static_cast<int>(std::round(octaves * per_octave));
    for (int step = 1; step < steps; ++step) {
      // The size lies a little off the even step, which would often be a power of two.
      all.insert(static_cast<uint64_t>(given[i] * std::exp2(octaves * (step + 0.1) / steps)) | 1);
    }
  }
  return {all.begin(), all.end()};
}

std::vector<uint64_t> RoundSizesBetween(const std::vector<uint64_t>& sizes) {
  const bool powers = std::ranges::all_of(sizes, std::has_single_bit<uint64_t>);
  uint64_t divisor = 0;
  for (const uint64_t size : sizes) divisor = std::gcd(divisor, size);
  std::set<uint64_t> all;
  for (const uint64_t size : SizesBetween(sizes)) {
    all.insert(powers ? std::bit_floor(size) : size / divisor * divisor);
  }
  return {all.begin(), all.end()};
}

std::vector<uint64_t> MultiplesBetween(const std::vector<uint64_t>& sizes, uint64_t multiple) {
  std::set<uint64_t> all;
  for (const uint64_t size : SizesBetween(sizes)) all.insert(size / multiple * multiple);
  return {all.begin(), all.end()};
}

Banding::Banding(const std::vector<Workload>& workloads, const std::vector<v1::Band>& incumbents,
                 double floor)
    : floor_(floor) {
  std::map<uint64_t, std::vector<Workload>> by_size;
  for (const Workload& workload : workloads) by_size[Elements(workload)].push_back(workload);
  if (by_size.contains(0)) return;
  for (const auto& [size, axes] : by_size) {
    Rung& rung = rungs_.emplace_back(Rung{size, {}, axes, kBase, kBase});
    std::ranges::transform(axes, std::back_inserter(rung.workloads), WorkloadName);
    for (const v1::Band& band : incumbents) {
      if (band.min_elements() <= size && size <= band.max_elements()) {
        rung.incumbent = band.result().variant();
      }
    }
  }
}

std::set<std::string> Banding::Incumbents() const {
  std::set<std::string> names;
  for (const Rung& rung : rungs_) names.insert(rung.incumbent);
  names.erase(kBase);
  return names;
}

void Banding::Place(const Trial& placing, const std::vector<std::string>& candidates,
                    const std::vector<std::string>& conditions) {
  std::vector<std::string> options{kBase};
  options.insert(options.end(), candidates.begin(), candidates.end());
  const auto worth = [&](const Rung& rung, const std::string& variant) {
    if (variant != kBase && LosesUnder(conditions, placing, variant, rung.axes, floor_))
      return -std::numeric_limits<double>::infinity();
    double sum = 0;
    for (const std::string& workload : rung.workloads) {
      if (variant == kBase) break;
      const bool ran = placing.Count(variant, workload) > 0;
      const double speedup = ran ? placing.Against(variant, kBase, workload).value : 0;
      if (speedup < floor_) return -std::numeric_limits<double>::infinity();
      sum += std::log(speedup) - (variant == rung.incumbent ? 0 : kVariantCost);
    }
    return sum / static_cast<double>(rung.workloads.size());
  };

  // The Viterbi algorithm keeps the best total that ends in each option, and the option before it.
  std::vector<double> totals(options.size());
  std::vector<std::vector<size_t>> before;
  const auto leader = [&] {
    return static_cast<size_t>(std::ranges::max_element(totals) - totals.begin());
  };
  for (const Rung& rung : rungs_) {
    const size_t best = leader();
    const double switched = totals[best] - kSwitchCost;
    auto& links = before.emplace_back();
    for (size_t o = 0; o < options.size(); ++o) {
      links.push_back(totals[o] >= switched ? o : best);
      totals[o] = std::max(totals[o], switched) + worth(rung, options[o]);
    }
  }
  for (size_t r = rungs_.size(), o = leader(); r-- > 0; o = before[r][o]) {
    rungs_[r].placed = options[o];
  }
}

void Banding::AddEntries(Entries& entries) const {
  for (size_t r = 0; r < rungs_.size(); ++r) {
    // A neighbour's variants run here too, to learn whether they may take the sizes between.
    for (size_t near = r > 0 ? r - 1 : 0; near <= std::min(r + 1, rungs_.size() - 1); ++near) {
      for (const std::string& variant : {rungs_[near].placed, rungs_[near].incumbent}) {
        if (variant == kBase) continue;
        for (const std::string& workload : rungs_[r].workloads) entries[workload].insert(variant);
      }
    }
  }
}

Proof Banding::Safe(const Trial& proof, const std::string& variant, size_t rung) const {
  Proof safe = Proof::kProven;
  for (const std::string& workload : rungs_[rung].workloads) {
    if (proof.Count(variant, workload) == 0) return Proof::kRefuted;
    safe = std::max(safe, AtLeast(proof.Against(variant, kBase, workload), floor_));
  }
  return safe;
}

std::map<size_t, Contest> Banding::Contests(const Trial& proof, Proof at_worst) const {
  std::map<size_t, Contest> contests;
  Contest* current = nullptr;
  for (size_t r = 0; r < rungs_.size(); ++r) {
    const Rung& rung = rungs_[r];
    Contest next{.incumbent = kBase, .floor = floor_};
    if (rung.placed != kBase && Safe(proof, rung.placed, r) <= at_worst) {
      next.challengers = {rung.placed};
    }
    if (rung.incumbent != kBase && Safe(proof, rung.incumbent, r) != Proof::kRefuted) {
      next.incumbent = rung.incumbent;
    }
    if (current == nullptr || current->challengers != next.challengers ||
        current->incumbent != next.incumbent) {
      current = &(contests[r] = next);
    }
    for (const std::string& workload : rung.workloads) {
      current->workloads.push_back(workload);
      current->weights.push_back(1);
    }
  }
  return contests;
}

void Banding::AddOpen(const Trial& proof, Entries& entries) const {
  for (const auto& [first, contest] : Contests(proof, Proof::kOpen))
    contest.AddOpen(proof, entries);
}

std::vector<Banding::Choice> Banding::Decide(const Trial& proof) const {
  std::vector<std::string> chosen(rungs_.size());
  for (const auto& [first, contest] : Contests(proof, Proof::kProven)) {
    std::fill(chosen.begin() + static_cast<ptrdiff_t>(first), chosen.end(), contest.Decide(proof));
  }
  std::vector<Choice> bands;
  const auto extend = [&](const std::string& variant, uint64_t from, uint64_t to) -> Choice& {
    if (bands.empty() || bands.back().variant != variant) bands.push_back({from, to, variant});
    bands.back().max_elements = to;
    return bands.back();
  };
  for (size_t r = 0; r < rungs_.size(); ++r) {
    const Rung& rung = rungs_[r];
    if (r > 0 && rungs_[r - 1].size + 1 < rung.size) {
      // The gap goes to whichever end's variant is safe and does best at the other end.
      std::string between = chosen[r] == chosen[r - 1] ? chosen[r] : kBase;
      double best = 0;
      for (const auto& [variant, end] :
           {std::pair(chosen[r - 1], r), std::pair(chosen[r], r - 1)}) {
        if (variant == kBase || Safe(proof, variant, end) != Proof::kProven) continue;
        const double speedup = proof.Against(variant, kBase, rungs_[end].workloads.front()).value;
        if (speedup > best) between = variant;
        best = std::max(best, speedup);
      }
      extend(between, rungs_[r - 1].size + 1, rung.size - 1);
    }
    auto& workloads = extend(chosen[r], rung.size, rung.size).workloads;
    workloads.insert(workloads.end(), rung.workloads.begin(), rung.workloads.end());
  }
  return bands;
}

}  // namespace warpsweep
