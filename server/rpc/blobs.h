#pragma once

#include "server/rpc/rpc_service.h"
#include "server/scheduling/scheduler.h"
#include "server/store/store.h"

// Blobs on their way in and out. Neither memory nor a transaction ever holds more than a chunk.
namespace warpsweep {

// Reads the parts of UploadBlob, and returns false if the blob was there already. Nothing stays of
// a blob that does not arrive whole.
bool ReceiveBlob(Store& store, RpcCall& call);

// Answers FetchBlob, for a caller whose worker holds a lease with the blob.
void SendBlob(Readers& readers, Scheduler& scheduler, RpcCall& call);

}  // namespace warpsweep
