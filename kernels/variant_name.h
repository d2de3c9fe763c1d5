#pragma once

#include <string>

#include "kernels/family.h"

namespace warpsweep {

// The variant of a name such as "ipt_22.tpb_384.ipv_2", whose parts may be in any order and case.
// Refuses one that lacks a parameter, lies beyond a parameter's limits, or that CUB cannot compile.
v1::Variant ParseVariant(const Family& family, const v1::Problem& problem, const std::string& name);

}  // namespace warpsweep
