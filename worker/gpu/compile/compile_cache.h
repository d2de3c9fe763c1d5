#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "worker/gpu/link.pb.h"

namespace warpsweep {

// Keeps compiled kernels on disk, where processes may share them. Files are named by content, and a
// missing or damaged file is only a miss. Thread-safe.
class CompileCache {
 public:
  explicit CompileCache(const std::filesystem::path& folder);

  std::optional<link::Kernel> Find(const std::string& key) const;

  // Stores a cubin or a shared library. Returns the path that its kernels refer to.
  std::string AddBinary(const std::string& binary, bool library) const;
  void Add(const std::string& key, const link::Kernel& kernel) const;

  // Keeps any short text. The name must begin with a SHA-256, or Trim leaves the file alone.
  std::optional<std::string> FindText(const std::string& name) const;
  void AddText(const std::string& name, const std::string& text) const;

  // Removes the least recently used files, including blobs, until the rest fit in `bytes`. Files
  // used in the last hour stay, since a job may be running on them.
  void Trim(uint64_t bytes) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace warpsweep
