#pragma once

#include <string>
#include <vector>

#include "capture/describe/formula.h"
#include "capture/describe/names.h"
#include "capture/describe/source_facts.h"
#include "capture/snapshot.h"

namespace warpsweep::capture {

// Holds the parts of a spec that say what to tune. With the base's values, they give the program's
// own launches.
struct Proposal {
  std::string keys;    // These are top-level keys: the kernel, its launch and the constraints.
  std::string tables;  // These are [params] and [base].
};

// `facts` is null for a kernel without a source. `sizes` are the numbers that a grid may depend on.
Proposal Propose(const std::string& symbol, const std::vector<Snapshot>& launches,
                 const SourceFacts* facts, std::vector<Quantity> sizes, Names& names);

}  // namespace warpsweep::capture
