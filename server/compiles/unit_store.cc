#include "server/compiles/unit_store.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <vector>

#include "core/error.h"
#include "core/hash.h"
#include "os/checked_file.h"
#include "os/paths.h"

namespace warpsweep {
namespace {

void CheckUnitKey(const std::string& key) {
  if (!IsSha256(key)) throw BadInput("the key of a compiled unit must be a SHA-256");
}

// Even a small file takes a whole block of the disk.
uint64_t OnDisk(uint64_t bytes) { return (bytes + 4095) / 4096 * 4096; }

}  // namespace

UnitStore::UnitStore(std::filesystem::path folder, uint64_t most_bytes)
    : folder_(std::move(folder)), most_bytes_(most_bytes) {
  std::vector<std::pair<std::filesystem::file_time_type, Entry>> found;
  std::error_code ignored;
  for (const auto& file : std::filesystem::directory_iterator(folder_, ignored)) {
    const std::string key = file.path().filename();
    if (IsSha256(key))
      found.push_back({file.last_write_time(ignored), {key, OnDisk(file.file_size(ignored))}});
  }
  std::ranges::sort(found, {}, [](const auto& each) { return each.first; });
  const absl::MutexLock lock(&mutex_);
  for (auto& [used, entry] : found) Use(std::move(entry));
}

void UnitStore::Use(Entry entry) {
  if (const auto known = places_.extract(entry.key)) {
    bytes_ -= known.mapped()->bytes;
    entries_.erase(known.mapped());
  }
  bytes_ += entry.bytes;
  const auto place = entries_.insert(entries_.end(), std::move(entry));
  places_[place->key] = place;
  for (std::error_code ignored; bytes_ > most_bytes_; entries_.pop_front()) {
    std::filesystem::remove(folder_ / entries_.front().key, ignored);
    bytes_ -= entries_.front().bytes;
    places_.erase(entries_.front().key);
  }
}

std::optional<std::string> UnitStore::Find(const std::string& key) {
  CheckUnitKey(key);
  std::optional<std::string> value = ReadChecked(folder_ / key);
  if (!value) return std::nullopt;
  Touch(folder_ / key);
  const absl::MutexLock lock(&mutex_);
  Use({key, OnDisk(kChecksumBytes + value->size())});
  return value;
}

void UnitStore::Add(const std::string& key, const std::string& value) {
  CheckUnitKey(key);
  const uint64_t bytes = OnDisk(kChecksumBytes + value.size());
  if (bytes > most_bytes_) return;
  try {
    // Compiled code is as private as the sources in the database.
    if (std::filesystem::create_directory(folder_))
      std::filesystem::permissions(folder_, std::filesystem::perms::owner_all);
    WriteChecked(folder_ / key, value);
  } catch (const std::runtime_error& error) {
    return spdlog::warn("a compiled unit is not kept: {}", error.what());
  }
  const absl::MutexLock lock(&mutex_);
  Use({key, bytes});
}

uint64_t UnitStore::bytes() {
  const absl::MutexLock lock(&mutex_);
  return bytes_;
}

}  // namespace warpsweep
