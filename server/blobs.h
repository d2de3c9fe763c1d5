#pragma once

#include <functional>
#include <string>

#include "server/scheduler.h"

// Blobs on their way in and out. Others get their turn at the database between chunks.
namespace warpsweep {

// `read` gives the next message, or false at the end. Nothing stays of a blob that does not arrive
// whole. False if it was there already.
bool ReceiveBlob(Scheduler& scheduler, const std::function<bool(v1::UploadBlobRequest*)>& read);

// Stops if `write` gives false.
void SendBlob(Scheduler& scheduler, const std::string& sha256,
              const std::function<bool(const v1::FetchBlobResponse&)>& write);

}  // namespace warpsweep
