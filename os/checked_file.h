#pragma once

#include <filesystem>
#include <optional>
#include <string>

// A checked file holds its contents' SHA-256, and then the contents. Caches use it to notice
// damage.
namespace warpsweep {

inline constexpr size_t kChecksumBytes = 64;

// Returns nullopt if the file is missing or damaged.
std::optional<std::string> ReadChecked(const std::filesystem::path& path);

// Replaces the file in one step, and throws if it cannot.
void WriteChecked(const std::filesystem::path& path, const std::string& contents);

}  // namespace warpsweep
