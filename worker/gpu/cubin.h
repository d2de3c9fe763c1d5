#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpsweep {

// A SHA-256 of the named kernels' machine code, constants and shared memory size, in which their
// names play no part. Names that are not kernels are skipped. Empty if the cubin has none of them.
// If they have the cubin `alone`, their attributes and its variables count too.
std::string HashMachineCode(std::string_view cubin, const std::vector<std::string>& names,
                            bool alone);

}  // namespace warpsweep
