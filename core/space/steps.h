#pragma once

#include <vector>

#include "core/space/space.h"

namespace warpsweep {

// Lists the points that have the next or the previous value of one compile-time parameter.
std::vector<Point> OneStepFrom(const Space& space, const Point& centre);

}  // namespace warpsweep
