#include "capture/record/data_store.h"

#define XXH_INLINE_ALL
#include <xxhash.h>
#include <zstd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <optional>
#include <vector>

#include "capture/wire.h"
#include "core/error.h"
#include "os/paths.h"

namespace warpsweep::capture {
namespace {

constexpr int kMostPackers = 8;

std::string PathOf(XXH128_hash_t hash, const char* ending) {
  return fmt::format("data/{:016x}{:08x}{}", hash.high64, hash.low64 >> 32, ending);
}

auto CannotWrite() { return DataStore::Full(std::strerror(errno)); }

// Writes one frame that states its size.
class Packer {
 public:
  Packer(const std::filesystem::path& path, uint64_t bytes)
      : file_(path, std::ios::binary),
        context_(ZSTD_createCCtx(), ZSTD_freeCCtx),
        out_(ZSTD_CStreamOutSize()) {
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_nbWorkers, std::min(UsableCores(), kMostPackers));
    ZSTD_CCtx_setPledgedSrcSize(context_.get(), bytes);
  }

  void Write(std::span<const std::byte> piece, bool last) {
    ZSTD_inBuffer from{piece.data(), piece.size(), 0};
    for (size_t left = 1; last ? left != 0 : from.pos < from.size;) {
      ZSTD_outBuffer to{out_.data(), out_.size(), 0};
      left = ZSTD_compressStream2(context_.get(), &to, &from, last ? ZSTD_e_end : ZSTD_e_continue);
      if (ZSTD_isError(left) != 0) throw DataStore::Full(ZSTD_getErrorName(left));
      if (!file_.write(out_.data(), static_cast<std::streamsize>(to.pos))) throw CannotWrite();
    }
    if (last && !file_.flush()) throw CannotWrite();
  }

 private:
  std::ofstream file_;
  std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context_;
  std::vector<char> out_;
};

}  // namespace

DataStore::DataStore(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::filesystem::create_directory(folder_ / "data");
}

std::string DataStore::Add(uint64_t bytes, const Reader& read, bool likely_known) {
  const std::filesystem::path part = folder_ / "data/part";
  std::optional<Packer> packer;
  if (!likely_known) packer.emplace(part, bytes);
  XXH3_state_t hash{};
  XXH3_128bits_reset(&hash);
  std::vector<std::byte> piece;
  for (uint64_t done = 0; done < bytes; done += piece.size()) {
    piece.resize(std::min(bytes - done, kMostReadBytes));
    read(done, piece);
    XXH3_128bits_update(&hash, piece.data(), piece.size());
    if (packer) packer->Write(piece, done + piece.size() == bytes);
  }
  std::string path = PathOf(XXH3_128bits_digest(&hash), ".zst");
  if (likely_known) return paths_.contains(path) ? path : Add(bytes, read, false);
  if (rename(part.c_str(), (folder_ / path).c_str()) != 0) throw CannotWrite();
  paths_.insert(path);
  return path;
}

std::string DataStore::AddCubin(std::string_view cubin) {
  std::string path = PathOf(XXH3_128bits(cubin.data(), cubin.size()), ".cubin");
  if (paths_.insert(path).second &&
      !(std::ofstream(folder_ / path, std::ios::binary) << cubin).flush())
    throw CannotWrite();
  return path;
}

void DataStore::KeepOnly(const std::set<std::string>& paths) {
  std::filesystem::remove(folder_ / "data/part");
  for (const std::string& path : paths_) {
    if (!paths.contains(path)) std::filesystem::remove(folder_ / path);
  }
  paths_ = paths;
}

}  // namespace warpsweep::capture
