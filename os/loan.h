#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace warpsweep {

// The Python package writes this in place of a large array's data file. It lets a worker on the
// same machine copy the array straight from the caller's GPU memory. _data_files.py has the layout
// too.
struct Loan {
  static constexpr std::string_view kMark = "warpsweep loan 1";

  // Returns nullopt if the file's bytes are anything else.
  static std::optional<Loan> Parse(std::string_view file) {
    if (file.size() != kMark.size() + sizeof(Loan) || !file.starts_with(kMark)) return std::nullopt;
    Loan loan;
    std::memcpy(&loan, file.data() + kMark.size(), sizeof loan);
    return loan;
  }

  uint64_t bytes = 0;
  uint64_t offset = 0;            // The array starts so far into its allocation.
  std::array<char, 64> handle{};  // This is the allocation's CUipcMemHandle.
};

}  // namespace warpsweep
