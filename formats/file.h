#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace warpsweep {

inline constexpr size_t kMaxFileBytes = size_t{512} << 20;

// The text of a user's file, plain or gzip, without a byte-order mark. Refuses one that is or
// unpacks to over `limit` bytes.
std::string ReadTextFile(const std::string& path, size_t limit = kMaxFileBytes);

// Replaces a file whole or not at all. A name that ends in .gz gets gzip.
void WriteTextFile(const std::string& path, std::string_view text);

}  // namespace warpsweep
