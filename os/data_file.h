#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct ZSTD_DCtx_s;

// Reads data files in pieces, so that none has to fit in memory. The data is always a file's last
// bytes, which leaves out a header such as a .npy file's. Everything here throws if the file is
// missing, too short or damaged.
namespace warpsweep {

// Gives `visit` the last `size` bytes of a file in order, until it returns false.
void ForEachPiece(const std::filesystem::path& path, uint64_t size,
                  const std::function<bool(std::string_view)>& visit);

std::string Sha256OfFile(const std::filesystem::path& path, uint64_t size);

// Returns how many bytes the Zstandard frame that begins with `head` holds, or 0 if it does not
// say.
uint64_t UnpackedSize(std::string_view head);

// Reads a file's elements from the first on. Not thread-safe.
class DataReader {
 public:
  // With `packed`, the last `size` bytes are a Zstandard frame.
  DataReader(const std::filesystem::path& path, uint64_t size, bool packed);

  // Fills all of `out`.
  void Read(std::span<std::byte> out);

 private:
  std::filesystem::path path_;
  std::ifstream file_;
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> unpacker_;
  std::string packed_;
  size_t used_ = 0;  // So many bytes of `packed_` have been unpacked.
};

}  // namespace warpsweep
