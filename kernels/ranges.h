#pragma once

#include <map>
#include <string>

#include "core/space.h"
#include "kernels/family.h"

// Applies the ranges that a user gives with --param.
//
// A name is a parameter, ALGORITHM.PARAMETER, or "algorithm" for a list of algorithms. Without that
// list, naming parameters selects algorithms: all that are named or that alone have one of the
// parameters; failing that, the first that has them.
namespace warpsweep {

using Ranges = std::map<std::string, std::string>;

// A family's space on an architecture, where `ranges` replace the defaults. An `arch` of 0 stands
// for any: algorithms that not all have are then left out unless they are selected. An optional
// parameter is in the space if `ranges` names it, or with `all_params`.
Space FamilySpace(const std::vector<AlgorithmInfo>& algorithms, const Ranges& ranges, int arch,
                  bool all_params = false);

// The listed points of a recording's space that lie within `ranges`.
Space NarrowListed(const Space& recorded, const Ranges& ranges);

}  // namespace warpsweep
