#pragma once

#include <string>
#include <vector>

#include "formats/document.h"
#include "warpsweep/v1/client_service.pb.h"

// Lists of CUB's tunings: for each family, entries with keys such as "sm100_lookback_4B_o4".
namespace warpsweep {

bool IsCcclJson(const Node& root);

// An entry's `speedup` is [score, min, mean, max], so the results have no speedups by workload.
std::vector<v1::Answer> ReadCcclJson(const Node& root);

// The overall winners that are not the base.
std::string FormatCcclJson(const std::vector<v1::Answer>& answers);

// False where the base won overall, and for a user's own item type.
bool FitsCcclJson(const v1::Answer& answer);

}  // namespace warpsweep
