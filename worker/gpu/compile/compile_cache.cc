#include "worker/gpu/compile/compile_cache.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "core/error.h"
#include "core/hash.h"
#include "os/checked_file.h"
#include "os/paths.h"

namespace warpsweep {

namespace fs = std::filesystem;

CompileCache::CompileCache(const fs::path& folder) : folder_(fs::absolute(folder)) {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) {
    throw BadInput("cannot create the compile cache {}: {}; choose another with --cache",
                   folder.string(), error.message());
  }
}

std::optional<std::string> CompileCache::FindText(const std::string& name) const {
  return ReadChecked(folder_ / name);
}

void CompileCache::AddText(const std::string& name, const std::string& text) const {
  WriteChecked(folder_ / name, text);
}

std::optional<link::Kernel> CompileCache::Find(const std::string& key) const {
  const std::optional<std::string> message = FindText(key + ".kernel");
  link::Kernel kernel;
  if (!message || !kernel.ParseFromString(*message)) return std::nullopt;
  const fs::path binary = folder_ / fs::path(kernel.binary_path()).filename();
  if (Sha256(ReadBytes(binary).value_or("")) != binary.stem()) return std::nullopt;
  kernel.set_binary_path(binary);
  Touch(binary);
  Touch(folder_ / (key + ".kernel"));
  return kernel;
}

void CompileCache::Trim(uint64_t bytes) const {
  std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> files;
  uint64_t total = 0;
  std::error_code gone;  // Other workers may be trimming too.
  for (const fs::path& folder : {folder_, folder_ / "blobs"}) {
    for (const auto& entry : fs::directory_iterator(folder, gone)) {
      // A user may have named a folder that holds other things.
      if (!IsSha256(entry.path().filename().string().substr(0, 64))) continue;
      const uint64_t size = entry.file_size(gone);
      if (gone) continue;
      files.emplace_back(entry.last_write_time(gone), size, entry.path());
      total += size;
    }
  }
  std::ranges::sort(files);
  const auto recent = fs::file_time_type::clock::now() - std::chrono::hours(1);
  for (const auto& [used, size, path] : files) {
    if (total <= bytes || used > recent) break;
    fs::remove(path, gone);
    total -= size;
  }
}

std::string CompileCache::AddBinary(const std::string& binary, bool library) const {
  fs::create_directories(folder_);  // Users may clear the cache at any time.
  const fs::path path = folder_ / (Sha256(binary) + (library ? ".so" : ".cubin"));
  ReplaceFile(path, binary);
  return path;
}

void CompileCache::Add(const std::string& key, const link::Kernel& kernel) const {
  AddText(key + ".kernel", kernel.SerializeAsString());
}

}  // namespace warpsweep
