#pragma once

#include <vector>

#include "core/space/domain.h"

// Finds where a search should begin, given the values that the base has.
namespace warpsweep {

// Returns the point whose values are nearest to these, in the algorithm that has most of their
// names. A parameter that they lack gets its first value.
Point NearestPoint(const Space& space, const google::protobuf::Struct& values);

// Returns `centre`, and then the points that differ from it in one compile-time parameter: by a
// step, or by halving or doubling it. Illegal points are left out.
std::vector<Point> Surroundings(const Domain& domain, const Point& centre);

}  // namespace warpsweep
