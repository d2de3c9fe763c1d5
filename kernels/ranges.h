#pragma once

#include <map>
#include <string>

#include "core/space/space.h"
#include "kernels/family.h"

// Holds the ranges that a user gives with --param.
//
// A key is a parameter, ALGORITHM.PARAMETER, or "algorithm" for a list of algorithms. Without that
// list, the parameters select the algorithms: each algorithm that is named, or that alone has one
// of the parameters. Failing that, the first algorithm with the parameters is selected.
namespace warpsweep {

using Ranges = std::map<std::string, std::string>;

// Returns a family's space on an architecture, where `ranges` replace the defaults. An `arch` of 0
// means any architecture, and leaves out the algorithms that some lack unless they are selected. An
// optional parameter is in the space if `ranges` names it, or with `all_params`. `cuda` is as for
// AlgorithmInfo::runs_on, and 0 means any release in the same way. Throws bad input for an unknown
// name or an illegal value.
Space FamilySpace(const std::vector<AlgorithmInfo>& algorithms, const Ranges& ranges, int arch,
                  bool all_params = false, int cuda = 0);

// Returns the listed points of a recording's space that lie within `ranges`. Throws bad input if
// there are none.
Space NarrowListed(const Space& recorded, const Ranges& ranges);

}  // namespace warpsweep
