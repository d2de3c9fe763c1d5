#pragma once

#include <string>
#include <vector>

#include "kernels/family.h"

namespace warpsweep {

const std::vector<const Family*>& Families();

// By name, in any case. Null if there is none.
const Family* FindFamily(const std::string& kernel);

// The same, but an unknown name is bad input.
const Family& GetFamily(const std::string& kernel);

}  // namespace warpsweep
