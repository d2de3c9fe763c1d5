#pragma once

#include "core/space/shapes.h"

namespace warpsweep {

// Sets the answer's result and bands to those of the shape `at`. A shape that was not tuned gets
// the base, or with `nearest` the winner of the nearest tuned shape, and neither counts as proven.
// Throws bad input if `at` does not name the answer's axes.
void NarrowToShape(const Shape& at, bool nearest, v1::Answer& answer);

}  // namespace warpsweep
