#include "formats/file.h"

#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>
#include <vector>

#include "core/error.h"

namespace warpsweep {

std::string ReadTextFile(const std::string& path, size_t limit) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) throw BadInput("{}: cannot read it: {}", path, std::strerror(errno));
  std::string text;
  std::vector<char> buffer(size_t{1} << 18);
  int count = 0;
  while ((count = gzread(file.get(), buffer.data(), static_cast<unsigned>(buffer.size()))) > 0) {
    text.append(buffer.data(), count);
    if (text.size() > limit) {
      throw BadInput("{}: it holds more than the limit of {} MiB", path, limit >> 20);
    }
  }
  int code = Z_OK;
  gzerror(file.get(), &code);
  if (code == Z_ERRNO) throw BadInput("{}: cannot read it: {}", path, std::strerror(errno));
  if (code != Z_OK) throw BadInput("{}: the gzip data is damaged or cut short", path);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

void WriteTextFile(const std::string& path, std::string_view text) {
  // Renaming would replace a device or a link rather than write through it.
  std::error_code ignored;
  const auto status = std::filesystem::symlink_status(path, ignored);
  const bool in_place =
      std::filesystem::exists(status) && !std::filesystem::is_regular_file(status);
  const std::string target = in_place ? path : fmt::format("{}.{}.part", path, getpid());
  gzFile file = gzopen(target.c_str(), path.ends_with(".gz") ? "wb9e" : "wbTe");
  if (file == nullptr) throw BadInput("{}: cannot write it: {}", path, std::strerror(errno));
  if (!in_place && std::filesystem::exists(status))
    std::filesystem::permissions(target, status.permissions(), ignored);
  const bool written = gzfwrite(text.data(), 1, text.size(), file) == text.size();
  const bool closed = gzclose(file) == Z_OK;
  if (written && closed && (in_place || rename(target.c_str(), path.c_str()) == 0)) return;
  const std::string cause = std::strerror(errno);
  if (!in_place) unlink(target.c_str());
  throw Failed("{}: cannot write it: {}", path, cause);
}

}  // namespace warpsweep
