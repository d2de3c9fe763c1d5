#pragma once

#include <string>
#include <vector>

#include "kernels/family.h"

namespace warpsweep {

const std::vector<const Family*>& Families();

// By name, in any case. Null if there is none.
const Family* FindFamily(const std::string& kernel);

// Null for a user's own kernel too, whatever it is called.
const Family* FindFamily(const v1::Problem& problem);

// By name, but an unknown name is bad input.
const Family& GetFamily(const std::string& kernel);

}  // namespace warpsweep
