#pragma once

#include <atomic>

#include "server/store/store.h"
#include "warpsweep/v1/admin_service.pb.h"
#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

// Deletes users' data files on request, and tells the workers. Thread-safe.
class DataRemover {
 public:
  // `store` must outlive it.
  explicit DataRemover(Store& store);

  // Answers RemoveData. It removes nothing if a file is needed by an unfinished job or a sweep, or
  // unless the caller is an admin, if another's job has used it.
  v1::RemoveDataResponse Remove(const v1::RemoveDataRequest& request, const v1::Token& caller);

  // Adds the removals after number `known` to a worker's response, or the first of them.
  void Tell(uint64_t known, v1::PollResponse& response) const;

 private:
  Store& store_;
  std::atomic<uint64_t> last_;
};

}  // namespace warpsweep
