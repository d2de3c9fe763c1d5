#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>
#include <span>
#include <string>

namespace warpsweep::capture {

// Keeps a capture's data in a folder: packed with Zstandard, and each content once. The data passes
// through in pieces, so memory does not grow with it. Not thread-safe.
class DataStore {
 public:
  // Throws if the disk fails, after which nothing more can be captured.
  struct Full : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  // Fills `piece` with the data from `offset` on. It may be asked for all the data twice.
  using Reader = std::function<void(uint64_t offset, std::span<std::byte> piece)>;

  // `folder` is the capture's, and must exist.
  explicit DataStore(std::filesystem::path folder);

  // Returns the file's path within the capture's folder. Data that is `likely_known` is only
  // hashed, and read again if it proves to be new.
  std::string Add(uint64_t bytes, const Reader& read, bool likely_known);

  // Stores a cubin as it is, and returns its path likewise.
  std::string AddCubin(std::string_view cubin);

  // Removes all other files.
  void KeepOnly(const std::set<std::string>& paths);

 private:
  std::filesystem::path folder_;
  std::set<std::string> paths_;
};

}  // namespace warpsweep::capture
