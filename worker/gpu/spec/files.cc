#include "worker/gpu/spec/files.h"

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"
#include "os/paths.h"

namespace warpsweep {

std::string ReadBlob(const std::filesystem::path& folder, const std::string& sha256) {
  std::optional<std::string> bytes = IsSha256(sha256) ? ReadBytes(folder / sha256) : std::nullopt;
  if (!bytes) throw Failed("blob {} has left the cache", Quote(sha256));
  return std::move(*bytes);
}

}  // namespace warpsweep
