#pragma once

#include <filesystem>
#include <string>

#include "os/paths.h"
#include "os/process.h"
#include "worker/gpu/link.pb.h"

namespace warpsweep {

// Owns the surroundings of one runner process that calls a user's launchers: its folder, its
// environment and what it prints. A confined runner can read only the cache files that are
// admitted.
class LauncherCell {
 public:
  // The folder is made under `cache`, so that files can be linked into it.
  LauncherCell(const std::filesystem::path& cache, bool confined);

  // The runner sees only the GPU with this UUID, so a launcher's device 0 is the right one.
  Process::Options Command(const std::filesystem::path& program, const std::string& uuid) const;

  // Puts the files that a request names within the runner's reach, and rewrites their paths in the
  // request.
  void Admit(link::RunRequest& request) const;

  // Returns the last few lines that the runner has printed.
  std::string Output() const;

 private:
  std::filesystem::path Link(const std::filesystem::path& file) const;
  std::filesystem::path room() const { return folder_.path() / "room"; }

  TempFolder folder_;
  bool confined_;
};

}  // namespace warpsweep
