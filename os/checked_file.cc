#include "os/checked_file.h"

#include <algorithm>

#include "core/hash.h"
#include "os/paths.h"

namespace warpsweep {

std::optional<std::string> ReadChecked(const std::filesystem::path& path) {
  const std::string file = ReadBytes(path).value_or("");
  std::string contents = file.substr(std::min(file.size(), kChecksumBytes));
  if (!file.starts_with(Sha256(contents))) return std::nullopt;
  return contents;
}

void WriteChecked(const std::filesystem::path& path, const std::string& contents) {
  ReplaceFile(path, Sha256(contents) + contents);
}

}  // namespace warpsweep
