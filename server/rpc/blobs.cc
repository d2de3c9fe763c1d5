#include "server/rpc/blobs.h"

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"
#include "db/blobs.h"
#include "db/retention.h"
#include "proto/channel.h"
#include "spec/limits.h"
#include "warpsweep/v1/worker_service.pb.h"

namespace warpsweep {
namespace {

// Stores a blob, beginning with its first message. `blob` is set once it has a row.
bool ReceiveChunks(Store& store, RpcCall& call, v1::UploadBlobRequest message, uint64_t& blob) {
  const std::string sha256 = message.sha256();
  const uint64_t size = message.size();
  Sha256Stream hash;
  uint64_t received = 0;
  std::string pending;
  bool added = false;
  for (bool more = true; more;) {
    received += message.data().size();
    hash.Add(message.data());
    pending += message.data();
    more = received <= size && call.Read(message);
    if (!more && (received != size || hash.Finish() != sha256))
      throw BadInput("the bytes of blob {} do not have its size and SHA-256; send it again",
                     sha256);
    if (more && pending.size() < kChunkBytes) continue;
    // A small blob takes one commit in all.
    uint64_t row = blob;
    store.Write([&](db::Connection& db) {
      if (row == 0) row = db::BeginBlob(db, size);
      for (size_t at = 0; at < pending.size(); at += kChunkBytes)
        db::AddChunk(db, row, std::string_view(pending).substr(at, kChunkBytes));
      if (!more) added = db::FinishBlob(db, row, sha256);
    });
    blob = row;
    pending.clear();
  }
  return added;
}

}  // namespace

bool ReceiveBlob(Store& store, RpcCall& call) {
  v1::UploadBlobRequest first;
  if (!call.Read(first) || !IsSha256(first.sha256()))
    throw BadInput("a blob starts with its SHA-256, in lower-case hexadecimal");
  if (first.size() > spec::kMaxBlobBytes)
    throw BadInput("the blob is over the limit of {} GiB", spec::kMaxBlobBytes >> 30);
  if (store.readers().Read([&](db::Connection& db) { return db::BlobSize(db, first.sha256()); })) {
    store.Enqueue([sha256 = first.sha256()](db::Connection& db) { db::RenewBlob(db, sha256); });
    return false;
  }
  uint64_t blob = 0;
  const auto drop = [&] {
    if (blob != 0) store.WriteInSteps([&](db::Connection& db) { return db::DropBlob(db, blob); });
  };
  try {
    if (ReceiveChunks(store, call, std::move(first), blob)) return true;
  } catch (const Error&) {
    drop();
    throw;
  }
  drop();
  return false;
}

void SendBlob(Readers& readers, Scheduler& scheduler, RpcCall& call) {
  const std::string sha256 = call.ReadOne<v1::FetchBlobRequest>().sha256();
  if (!scheduler.Leases(call.caller().name(), sha256))
    throw NotFound("no worker of yours holds a lease with blob {}", Quote(sha256));
  v1::FetchBlobResponse response;
  uint64_t cursor = 0;
  do {
    readers.Read([&](db::Connection& db) {
      if (!db::BlobSize(db, sha256)) throw NotFound("there is no blob {}", Quote(sha256));
      response.set_data(db::NextChunk(db, sha256, cursor).value_or(""));
    });
  } while (!response.data().empty() && call.Write(response));
}

}  // namespace warpsweep
