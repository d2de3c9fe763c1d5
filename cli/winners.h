#pragma once

#include <vector>

#include "cli/arguments.h"
#include "warpsweep/v1/client_service.pb.h"

// The winners that an export's arguments choose: by problem and architecture, the reference model's
// first, and for each model that of its most trusted origin.
namespace warpsweep {

std::vector<v1::Answer> Winners(const Arguments& arguments);

// Those of CUB's kernels.
std::vector<v1::Answer> CubWinners(const Arguments& arguments);

// Those that CUB's list of tunings can hold.
std::vector<v1::Answer> CcclWinners(const Arguments& arguments);

// One for each problem and architecture, and no imported one unless it is asked for or pinned.
std::vector<v1::Answer> CubHeaderWinners(const Arguments& arguments);

// Those of the latest version of one kernel whose base has values.
std::vector<v1::Answer> OwnWinners(const Arguments& arguments);

// The same, of models whose architecture is known.
std::vector<v1::Answer> OwnHeaderWinners(const Arguments& arguments);

}  // namespace warpsweep
