#include "os/data_file.h"

#include <zstd.h>

#include <algorithm>

#include "core/error.h"
#include "core/hash.h"

namespace warpsweep {
namespace {

constexpr size_t kFilePieceBytes = size_t{1} << 20;

Error CutShort(const std::filesystem::path& path) {
  return Failed("the data file {} is missing or cut short", path.string());
}

}  // namespace

void ForEachPiece(const std::filesystem::path& path, uint64_t size,
                  const std::function<bool(std::string_view)>& visit) {
  DataReader reader(path, size, false);
  for (std::string piece; size > 0; size -= piece.size()) {
    piece.resize(std::min<uint64_t>(size, kFilePieceBytes));
    reader.Read(std::as_writable_bytes(std::span(piece)));
    if (!visit(piece)) return;
  }
}

std::string Sha256OfFile(const std::filesystem::path& path, uint64_t size) {
  Sha256Stream hash;
  ForEachPiece(path, size, [&](std::string_view piece) {
    hash.Add(piece);
    return true;
  });
  return hash.Finish();
}

uint64_t UnpackedSize(std::string_view head) {
  const uint64_t size = ZSTD_getFrameContentSize(head.data(), head.size());
  return size == ZSTD_CONTENTSIZE_UNKNOWN || size == ZSTD_CONTENTSIZE_ERROR ? 0 : size;
}

DataReader::DataReader(const std::filesystem::path& path, uint64_t size, bool packed)
    : path_(path),
      file_(path, std::ios::binary),
      unpacker_(packed ? ZSTD_createDCtx() : nullptr, ZSTD_freeDCtx) {
  if (!file_.seekg(-static_cast<std::streamoff>(size), std::ios::end)) throw CutShort(path);
}

void DataReader::Read(std::span<std::byte> out) {
  if (!unpacker_) {
    if (!file_.read(reinterpret_cast<char*>(out.data()), std::ssize(out))) throw CutShort(path_);
    return;
  }
  for (ZSTD_outBuffer to{out.data(), out.size(), 0}; to.pos < to.size;) {
    if (used_ == packed_.size()) {
      packed_.resize(kFilePieceBytes);
      packed_.resize(file_.read(packed_.data(), kFilePieceBytes).gcount());
      used_ = 0;
    }
    const size_t before = to.pos;
    ZSTD_inBuffer from{packed_.data(), packed_.size(), used_};
    if (const size_t code = ZSTD_decompressStream(unpacker_.get(), &to, &from);
        ZSTD_isError(code) != 0)
      throw Failed("the data file {} is damaged: {}", path_.string(), ZSTD_getErrorName(code));
    used_ = from.pos;
    if (packed_.empty() && to.pos == before) throw CutShort(path_);
  }
}

}  // namespace warpsweep
