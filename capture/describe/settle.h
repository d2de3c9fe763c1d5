#pragma once

#include <filesystem>

#include "capture/describe/bench.h"
#include "capture/describe/draft.h"

namespace warpsweep::capture {

// Replays a draft whose files are in `folder`, until its base gives what the program computed under
// the strictest roles that allow that. Returns notes for the user. Throws bad input that says why,
// if the draft cannot be made good.
std::vector<std::string> Settle(Draft& draft, const std::filesystem::path& folder, Bench& bench);

}  // namespace warpsweep::capture
