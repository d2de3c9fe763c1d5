#pragma once

#include <string>

namespace warpsweep {

// "text" or empty, or "json" for an object on each line. A message that starts with "job 3",
// "worker 3" or "lease 3" then has that number as a field too.
void SetLogFormat(const std::string& format);

}  // namespace warpsweep
