#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/results/statistics.h"
#include "core/space/workload.h"
#include "warpsweep/v1/worker_service.pb.h"

namespace warpsweep {

// Maps a WorkloadName to the names of the variants to run on that workload.
using Entries = std::map<std::string, std::set<std::string>>;

// Each sample also costs this much for the flush, the gate and the host's work.
inline constexpr double kSampleOverheadSeconds = 80e-6;

// Heats of kernels that take longer than this get fewer rounds, since their times are steadier.
inline constexpr double kBriefSeconds = 1.2e-3;

// Returns whether a speedup's interval is narrow enough to publish.
inline bool IsPrecise(const Estimate& speedup) { return speedup.high / speedup.low <= 1.01; }

// Gathers the heats of a confirm lease.
class Heats {
 public:
  // Returns the workload's heat, which always includes the base, and adds it if it is new. A heat
  // keeps the rounds that it was first given.
  v1::Heat& Add(const Workload& workload, uint32_t rounds);
  void Add(const Workload& workload, uint32_t rounds, const v1::Variant& variant);

  // Returns nullopt if there is no heat.
  std::optional<v1::Confirm> Lease() const;

 private:
  v1::Confirm confirm_;
  std::map<std::string, int> heats_;     // Maps a WorkloadName to its index in `confirm_`.
  std::map<std::string, int> variants_;  // Maps a variant's name to its index in `confirm_`.
};

// Pools interleaved samples from one GPU over confirm leases. Variants and workloads go by name.
// Each variant is compared only with base samples from the heats that it ran in.
class Trial {
 public:
  void Add(const v1::HeatReport& heat);
  void Remove(const std::string& variant);

  // Counts a variant's samples on a workload. Returns 0 if the variant has not run there.
  size_t Count(const std::string& variant, const std::string& workload) const;

  // Speedup, Against and Cost require that Count is not 0. They accept the base too.
  v1::Speedup Speedup(const std::string& variant, const std::string& workload) const;
  Estimate Against(const std::string& variant, const std::string& rival,
                   const std::string& workload) const;
  // Returns the GPU time that one more sample would take.
  double Cost(const std::string& variant, const std::string& workload) const;

  // Returns the heats of `done`, whose report was added, that a coarse tick leaves too blurred to
  // choose a variant by, with the rounds that they lack. Returns nullopt if there are none.
  std::optional<v1::Confirm> TopUp(const v1::Confirm& done) const;

 private:
  struct Cell {
    v1::Samples base;
    v1::Samples variant;
  };
  struct Column {
    Workload workload;
    size_t first_rounds = 0;            // Counts the rounds of the workload's first heat.
    std::map<std::string, Cell> cells;  // The base's cell has all the base's samples.
  };

  const Cell& At(const std::string& variant, const std::string& workload) const;

  std::map<std::string, Column> columns_;
};

}  // namespace warpsweep
