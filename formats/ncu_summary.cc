
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/text.h"
#include "formats/ncu.h"

namespace warpsweep {
namespace {

// The ways in which a report can give a figure, as sums of metrics. A profile asks for the first.
using Ways = std::vector<std::vector<std::string>>;

const Ways kSeconds{{"gpu__time_duration.sum"}, {"duration"}};
const Ways kDramBytes{{"dram__bytes_read.sum", "dram__bytes_write.sum"}, {"dram__bytes.sum"}};
const Ways kL2Sectors{{"lts__t_sectors.sum"}};
const Ways kConflicts{{"l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"},
                      {"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum",
                       "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum"}};
const Ways kLoadSectors{{"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"}};
const Ways kLoadRequests{{"l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"}};
const Ways kSectorRatio{{"l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_ld.ratio"}};
const Ways kBarrier{{"smsp__warp_issue_stalled_barrier_per_warp_active.pct"}};
const Ways kOccupancy{{"sm__warps_active.avg.pct_of_peak_sustained_active"},
                      {"achieved occupancy"}};
const Ways kRegisters{{"launch__registers_per_thread"}, {"registers per thread"}};
const std::array<const char*, 3> kAddress{"device__attribute_pci_domain_id",
                                          "device__attribute_pci_bus_id",
                                          "device__attribute_pci_device_id"};

using Launches = std::vector<const NcuLaunch*>;

std::optional<double> Figure(const NcuLaunch& launch, const Ways& ways) {
  for (const std::vector<std::string>& names : ways) {
    if (!std::ranges::all_of(names, [&](auto& name) { return launch.metrics.contains(name); }))
      continue;
    double sum = 0;
    for (const std::string& name : names) sum += launch.metrics.at(name);
    return sum;
  }
  return std::nullopt;
}

std::optional<double> Total(const Launches& launches, const Ways& ways, bool mean = false) {
  double sum = 0;
  double weights = 0;
  for (const NcuLaunch* launch : launches) {
    const std::optional<double> figure = Figure(*launch, ways);
    if (!figure) return std::nullopt;
    const double weight = mean ? std::max(Figure(*launch, kSeconds).value_or(0), 1e-12) : 1;
    sum += weight * *figure;
    weights += weight;
  }
  return mean ? sum / weights : sum;
}

// "step" of "void (anonymous namespace)::step<(int)4>(T1 *)".
std::string BareName(const std::string& printed) {
  std::string outside;
  int depth = 0;
  for (const char c : printed) {
    depth += c == '<' || c == '(' ? 1 : 0;
    if (depth == 0) outside += c;
    depth -= (c == '>' || c == ')') && depth > 0 ? 1 : 0;
  }
  outside = Trim(outside);
  return Printable(outside.substr(outside.find_last_of(" :") + 1), 256);
}

v1::KernelProfile Summarize(const Launches& launches) {
  v1::KernelProfile kernel;
  kernel.set_name(BareName(launches.front()->kernel));
  kernel.set_signature(Printable(Trim(launches.front()->kernel), 1024));
  kernel.set_launches(launches.size());
  if (const auto sum = Total(launches, kSeconds)) kernel.set_seconds(*sum);
  if (const auto sum = Total(launches, kDramBytes)) kernel.set_dram_bytes(*sum);
  if (const auto sum = Total(launches, kL2Sectors)) kernel.set_l2_sectors(*sum);
  if (const auto sum = Total(launches, kConflicts)) kernel.set_bank_conflicts(*sum);
  if (const auto mean = Total(launches, kBarrier, true)) kernel.set_barrier_stall_percent(*mean);
  if (const auto mean = Total(launches, kOccupancy, true)) kernel.set_occupancy_percent(*mean);
  if (const auto first = Figure(*launches.front(), kRegisters)) kernel.set_registers(*first);
  const auto sectors = Total(launches, kLoadSectors);
  if (const auto requests = Total(launches, kLoadRequests); sectors && requests && *requests > 0) {
    kernel.set_sectors_per_request(*sectors / *requests);
  } else if (const auto mean = Total(launches, kSectorRatio, true)) {
    kernel.set_sectors_per_request(*mean);
  }
  return kernel;
}

}  // namespace

v1::PhaseProfile SummarizeLaunches(std::span<const NcuLaunch> launches) {
  std::vector<Launches> kernels;
  std::map<std::string, size_t> places;
  for (const NcuLaunch& launch : launches) {
    const auto [place, is_new] = places.emplace(launch.kernel, kernels.size());
    (is_new ? kernels.emplace_back() : kernels[place->second]).push_back(&launch);
  }
  v1::PhaseProfile phase;
  for (const Launches& kernel : kernels) *phase.add_kernels() = Summarize(kernel);
  return phase;
}

std::string NcuMetrics() {
  std::vector<std::string> names(kAddress.begin(), kAddress.end());
  for (const Ways* ways : {&kSeconds, &kDramBytes, &kL2Sectors, &kConflicts, &kLoadSectors,
                           &kLoadRequests, &kBarrier, &kOccupancy, &kRegisters})
    names.insert(names.end(), ways->front().begin(), ways->front().end());
  return Join(names, ",");
}

bool RanAt(const NcuLaunch& launch, const std::string& pci_bus_id) {
  const std::vector<std::string> parts = absl::StrSplit(pci_bus_id, absl::ByAnyChar(":."));
  for (size_t i = 0; i < kAddress.size(); ++i) {
    const auto found = launch.metrics.find(kAddress.at(i));
    if (found == launch.metrics.end() || i >= parts.size() ||
        found->second != static_cast<double>(std::strtoul(parts[i].c_str(), nullptr, 16)))
      return false;
  }
  return true;
}

}  // namespace warpsweep
