#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpsweep {

inline constexpr uint64_t kMaxElements = uint64_t{1} << 40;

// An element count written as 1048576, 2^20, 2**20 or 1<<20, from 1 to kMaxElements.
uint64_t ParseSize(std::string_view text);

// "2^20" for a power of two, else the plain number.
std::string FormatSize(uint64_t size);

// Positive seconds, from "90", "90s", "500ms", "1.5m", "2h" or "30d".
double ParseDuration(std::string_view text);

// With a unit that suits it: "954.6 us", "3.2 s", "5.9 h".
std::string FormatDuration(double seconds);

// "2,065,165,632".
std::string FormatCount(uint64_t count);

// "sm_90", from that or "SM90", "90" or "9.0".
std::string ParseArch(std::string_view text);

// 90 for "sm_90"; 0 for anything that is no NVIDIA architecture.
int ArchNumber(std::string_view arch);

}  // namespace warpsweep
