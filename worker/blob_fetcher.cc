#include "worker/blob_fetcher.h"

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"
#include "os/paths.h"
#include "proto/channel.h"

namespace warpsweep {

std::string BlobFetcher::Download(const std::string& sha256, const std::stop_token& stop) {
  const auto context = CallContext(kTransferLimit);
  const std::stop_callback cancel(stop, [&] { context->TryCancel(); });
  v1::FetchBlobRequest request;
  request.set_sha256(sha256);
  const auto reader = stub_.FetchBlob(context.get(), request);
  std::string bytes;
  for (v1::FetchBlobResponse part; reader->Read(&part);) bytes += part.data();
  if (const grpc::Status status = reader->Finish(); !status.ok()) {
    throw Failed("cannot fetch blob {}: {}", sha256, status.error_message());
  }
  if (Sha256(bytes) != sha256) throw Failed("the coordinator's copy of blob {} is damaged", sha256);
  return bytes;
}

void BlobFetcher::Fetch(const v1::Lease& lease, const std::stop_token& stop) {
  if (folder_.empty()) return;
  const absl::MutexLock lock(&mutex_);
  for (const std::string& sha256 : lease.blobs()) {
    if (!IsSha256(sha256)) throw Failed("{} is not a blob's name", Quote(sha256));
    const std::filesystem::path path = folder_ / sha256;
    Touch(path);
    if (checked_.contains(sha256) && std::filesystem::exists(path)) continue;
    if (const auto bytes = ReadBytes(path); !bytes || Sha256(*bytes) != sha256) {
      std::filesystem::create_directories(folder_);
      ReplaceFile(path, Download(sha256, stop));
    }
    checked_.insert(sha256);
  }
}

}  // namespace warpsweep
