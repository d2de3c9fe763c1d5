#pragma once

#include <filesystem>
#include <vector>

namespace warpsweep {

// Confines the calling thread, and those that it starts, to these folders with Landlock. NVRTC
// would otherwise read any file that a source includes, and print its lines in the log. False if
// the kernel does not offer Landlock. A `runnable` folder need not exist.
bool ConfineTo(const std::vector<std::filesystem::path>& readable,
               const std::vector<std::filesystem::path>& runnable,
               const std::filesystem::path& writable);

}  // namespace warpsweep
