#pragma once

#include <functional>
#include <set>

#include "capture/describe/source_finder.h"
#include "capture/record/recorder.h"

namespace warpsweep::capture {

// Lists the kernels that were seen, the one with the most time first.
v1::Capture Rank(const Observations& seen);

// Writes a spec into `folder` for each kernel that is wanted and that replays, or gives the kernel
// a reason. `capture` comes from Rank. `announce` is called before each kernel, and may throw.
// Returns the paths of the data that the specs need.
std::set<std::string> WriteSpecs(const Observations& seen, size_t most_launches,
                                 SourceFinder& finder, Bench& bench,
                                 const std::filesystem::path& folder,
                                 const std::function<void(const std::string&)>& announce,
                                 v1::Capture& capture);

}  // namespace warpsweep::capture
