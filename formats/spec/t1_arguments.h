#pragma once

#include <string>
#include <vector>

#include "formats/spec/assets.h"
#include "formats/spec/entry.h"

namespace warpsweep::spec {

// What an argument's "Size" may name: each parameter as the list of its values, and ProblemSize.
struct SizeNames {
  std::vector<std::string> names;
  std::vector<Object> values;
};

// Adds the buffers and comparisons of a T1 file's "KernelSpecification", and the launch's
// arguments.
void ReadT1Arguments(const Entry& kernel, const SizeNames& sizes, Assets& assets,
                     v1::KernelSpec& message, v1::SpecLaunch& launch);

}  // namespace warpsweep::spec
