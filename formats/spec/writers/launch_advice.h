#pragma once

#include <string>

#include "spec/spec.h"

namespace warpsweep {

// Says how the winner's launch differs from the base's: "grid = ceil_div(n, 512), block = 512".
// Empty if it does not, or if the spec is not one launch.
std::string LaunchAdvice(const Spec& spec, const v1::Variant& winner);

}  // namespace warpsweep
