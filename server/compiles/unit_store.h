#pragma once

#include <absl/synchronization/mutex.h>

#include <filesystem>
#include <list>
#include <map>
#include <optional>
#include <string>

namespace warpsweep {

// The fleet's compile cache. It keeps entries as files, and drops the least recently used ones to
// stay within a size. A file that is missing, damaged or cannot be written is only a miss.
// Thread-safe.
class UnitStore {
 public:
  // The folder is made when the first entry comes.
  UnitStore(std::filesystem::path folder, uint64_t most_bytes);

  // Both throw unless the key is a SHA-256.
  std::optional<std::string> Find(const std::string& key);
  void Add(const std::string& key, const std::string& value);

  uint64_t bytes();

 private:
  struct Entry {
    std::string key;
    uint64_t bytes = 0;
  };

  void Use(Entry entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::filesystem::path folder_;
  const uint64_t most_bytes_;
  absl::Mutex mutex_;
  std::list<Entry> entries_ ABSL_GUARDED_BY(mutex_);  // The least recently used comes first.
  std::map<std::string, std::list<Entry>::iterator> places_ ABSL_GUARDED_BY(mutex_);
  uint64_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace warpsweep
