#pragma once

#include <filesystem>
#include <string>

// Finds the two libraries that a capture loads into the program. Each function throws if its
// library is missing.
namespace warpsweep::capture {

std::filesystem::path FindInjectedLibrary();

// Takes $WARPSWEEP_CUPTI, or else looks in the toolkits that a worker looks in.
std::filesystem::path FindCupti();

// Loads CUPTI, and says which version is where.
std::string CheckCupti();

}  // namespace warpsweep::capture
