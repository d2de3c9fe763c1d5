#include "server/blobs.h"

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"
#include "db/blobs.h"
#include "proto/channel.h"
#include "spec/limits.h"

namespace warpsweep {
namespace {

// `message` is the first.
void ReceiveChunks(Scheduler& scheduler, uint64_t blob, v1::UploadBlobRequest message,
                   const std::function<bool(v1::UploadBlobRequest*)>& read) {
  const std::string sha256 = message.sha256();
  const uint64_t size = message.size();
  Sha256Stream hash;
  uint64_t received = 0;
  std::string pending;
  for (bool more = true; more;) {
    received += message.data().size();
    if (received > size) break;
    hash.Add(message.data());
    pending += message.data();
    more = read(&message);
    if (more && pending.size() < kChunkBytes) continue;
    scheduler.Use([&](db::Connection& db) {
      db::Transaction transaction(db);
      for (size_t at = 0; at < pending.size(); at += kChunkBytes)
        db::AddChunk(db, blob, std::string_view(pending).substr(at, kChunkBytes));
      transaction.Commit();
    });
    pending.clear();
  }
  if (received != size || hash.Finish() != sha256) {
    throw BadInput("the bytes of blob {} do not have its size and SHA-256; send it again", sha256);
  }
}

}  // namespace

bool ReceiveBlob(Scheduler& scheduler, const std::function<bool(v1::UploadBlobRequest*)>& read) {
  v1::UploadBlobRequest first;
  if (!read(&first) || !IsSha256(first.sha256())) {
    throw BadInput("a blob starts with its SHA-256, in lower-case hexadecimal");
  }
  if (first.size() > spec::kMaxBlobBytes) {
    throw BadInput("the blob is over the limit of {} GiB", spec::kMaxBlobBytes >> 30);
  }
  uint64_t blob = 0;
  scheduler.Use([&](db::Connection& db) {
    if (!db::BlobSize(db, first.sha256())) blob = db::BeginBlob(db, first.size());
  });
  if (blob == 0) return false;
  try {
    ReceiveChunks(scheduler, blob, first, read);
  } catch (const Error&) {
    scheduler.Use([&](db::Connection& db) { db::DropBlob(db, blob); });
    throw;
  }
  bool added = false;
  scheduler.Use([&](db::Connection& db) { added = db::FinishBlob(db, blob, first.sha256()); });
  return added;
}

void SendBlob(Scheduler& scheduler, const std::string& sha256,
              const std::function<bool(const v1::FetchBlobResponse&)>& write) {
  v1::FetchBlobResponse response;
  uint64_t cursor = 0;
  do {
    scheduler.Use([&](db::Connection& db) {
      if (!db::BlobSize(db, sha256)) throw NotFound("there is no blob {}", Quote(sha256));
      response.set_data(db::NextChunk(db, sha256, cursor).value_or(""));
    });
  } while (!response.data().empty() && write(response));
}

}  // namespace warpsweep
