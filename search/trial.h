#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/statistics.h"
#include "core/workload.h"
#include "warpsweep/v1/worker_service.pb.h"

namespace warpsweep {

// Which variants, by name, to run on which workloads, by WorkloadName.
using Entries = std::map<std::string, std::set<std::string>>;

// Interleaved samples from one GPU, pooled over confirm leases. Variants and workloads go by name.
// Each variant is compared only with base samples from the heats that it ran in.
class Trial {
 public:
  void Add(const v1::HeatReport& heat);
  void Remove(const std::string& variant);

  // The samples of a variant; 0 if it has not run there.
  size_t Count(const std::string& variant, const std::string& workload) const;

  // These need samples. They take the base too.
  v1::Speedup Speedup(const std::string& variant, const std::string& workload) const;
  Estimate Against(const std::string& variant, const std::string& rival,
                   const std::string& workload) const;
  double Seconds(const std::string& variant, const std::string& workload) const;

 private:
  struct Cell {
    std::vector<double> base;
    std::vector<double> variant;
  };
  struct Column {
    Workload workload;
    std::map<std::string, Cell> cells;  // The base's has all its samples.
  };

  const Cell& At(const std::string& variant, const std::string& workload) const;

  std::map<std::string, Column> columns_;
};

}  // namespace warpsweep
