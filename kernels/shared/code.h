#pragma once

#include <string>
#include <vector>

#include "kernels/shared/declaration.h"

// Generates the sources of a family from its declaration.
namespace warpsweep::declared {

// Defines the kernels Fill and Inspect, which include nothing of CUB.
std::string ReferenceCode(const Declaration& declaration, const std::string& folder);

// Defines the call of CUB that launcher.cuh makes for each variant.
std::string LauncherCode(const Declaration& declaration, const std::string& folder);

// Defines the selectors of a quick family, beside CUB's kernels and a user's `own_type`, if any.
std::string QuickCode(const Declaration& declaration, const std::string& folder,
                      const std::string& own_type);

// Defines `Default`, CUB's own selector, and includes no more than that needs.
std::string TuningCode(const Declaration& declaration);

// Defines the array that Family::SurveyOf describes. It must follow QuickCode or TuningCode.
std::string SurveyCode(const Declaration& declaration, int arch);

CubApi ApiOf(const Declaration& declaration);

// Returns the place of a buffer's address among the words of `Data`.
inline size_t AddressWord(const Declaration& declaration, size_t buffer) {
  return 1 + declaration.scalars.size() + 2 * buffer;
}

// Returns the bytes of the generated `Data`. `addresses` has one entry for each buffer.
std::vector<uint64_t> DataOf(const Declaration& declaration, const Workload& workload,
                             const std::vector<void*>& addresses);

}  // namespace warpsweep::declared
