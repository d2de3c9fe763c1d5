#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

namespace warpsweep {

// Holds a blob, or says where it lies, so that data files need not fit in memory.
struct Blob {
  std::string bytes;
  std::filesystem::path file;  // If this is set, the blob is the file's last `size` bytes.
  uint64_t size = 0;
};

// The key is the SHA-256.
using Blobs = std::map<std::string, Blob>;

}  // namespace warpsweep
