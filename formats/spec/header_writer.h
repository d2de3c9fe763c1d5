#pragma once

#include <string>
#include <vector>

#include "warpsweep/v1/types.pb.h"

namespace warpsweep {

// The winners on one GPU model.
struct HeaderEntry {
  std::string arch;
  std::string gpu;
  v1::Result overall;
  std::vector<v1::Band> bands;
};

// A C++17 header with no dependency, whose `NAME_tuning::Select(arch, elements, gpu)` gives the
// parameters' values. Of an architecture's entries, the first answers for models that have none.
// `base` answers for other architectures, and for a result that is the base. Its parameters are
// those of the header.
std::string FormatHeader(const std::string& name, const v1::Variant& base,
                         const std::vector<HeaderEntry>& entries);

}  // namespace warpsweep
