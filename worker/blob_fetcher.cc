#include "worker/blob_fetcher.h"

#include <fstream>

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"
#include "os/data_file.h"
#include "os/paths.h"
#include "proto/channel.h"

namespace warpsweep {

void BlobFetcher::Download(const std::string& sha256, const std::stop_token& stop) {
  // A large blob may take hours. The channel's pings notice a coordinator that has gone.
  grpc::ClientContext context;
  const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
  v1::FetchBlobRequest request;
  request.set_sha256(sha256);
  std::filesystem::create_directories(folder_);
  std::filesystem::permissions(folder_, std::filesystem::perms::owner_all);
  ReplaceFile(folder_ / sha256, [&](const std::filesystem::path& path) {
    const auto reader = stub_.FetchBlob(&context, request);
    std::ofstream file(path, std::ios::binary);
    Sha256Stream hash;
    for (v1::FetchBlobResponse part; file && reader->Read(&part); file << part.data())
      hash.Add(part.data());
    if (!file.flush()) return false;
    if (const grpc::Status status = reader->Finish(); !status.ok())
      throw Failed("cannot fetch blob {}: {}", sha256, status.error_message());
    if (hash.Finish() != sha256)
      throw Failed("the coordinator's copy of blob {} is damaged", sha256);
    return true;
  });
}

void BlobFetcher::Fetch(const v1::Lease& lease, const std::stop_token& stop) {
  if (folder_.empty()) return;
  const absl::MutexLock lock(&mutex_);
  for (const std::string& sha256 : lease.blobs()) {
    if (!IsSha256(sha256)) throw Failed("{} is not a blob's name", Quote(sha256));
    const std::filesystem::path path = folder_ / sha256;
    if (std::filesystem::is_symlink(path)) continue;
    Touch(path);
    std::error_code missing;
    const uint64_t size = std::filesystem::file_size(path, missing);
    if (missing || (!checked_.contains(sha256) && Sha256OfFile(path, size) != sha256))
      Download(sha256, stop);
    checked_.insert(sha256);
  }
}

void BlobFetcher::Remove(const std::string& sha256) const {
  std::error_code ignored;
  if (!folder_.empty() && IsSha256(sha256)) std::filesystem::remove(folder_ / sha256, ignored);
}

}  // namespace warpsweep
