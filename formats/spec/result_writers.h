#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "warpsweep/v1/recording.pb.h"

// A recording in other tuners' formats. The base is one more row, if it has values that no row has.
// A workload's problem size is its axes problem_size_x, _y and _z, or else its elements.
namespace warpsweep {

// These two formats hold one workload: that with this index, or else the largest.
std::string FormatT4(const v1::Recording& recording, std::optional<size_t> workload = {});
std::string FormatKernelTunerCache(const v1::Recording& recording,
                                   std::optional<size_t> workload = {});

// For Kernel Launcher: each workload's row with the least median time.
std::string FormatWisdom(const v1::Recording& recording);

}  // namespace warpsweep
