#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "warpsweep/v1/profile.pb.h"

// What Nsight Compute prints: text or CSV, of its details page or its raw one, old or new.
namespace warpsweep {

struct NcuLaunch {
  std::string kernel;  // As printed.
  // By name in lower case, in seconds, bytes and plain counts. One that is n/a is left out.
  std::map<std::string, double> metrics;
};

// Refuses a text with no launch in it, and quotes the profiler's error if it has one.
std::vector<NcuLaunch> ParseNcuReport(std::string_view text);

// One for each kernel, in the order of their first launches.
v1::PhaseProfile SummarizeLaunches(std::span<const NcuLaunch> launches);

// What a profile needs, for ncu's --metrics.
std::string NcuMetrics();

// Whether a launch ran at an address such as "0000:3B:00.0". False if it does not tell.
bool RanAt(const NcuLaunch& launch, const std::string& pci_bus_id);

}  // namespace warpsweep
