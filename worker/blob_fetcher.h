#pragma once

#include <absl/synchronization/mutex.h>

#include <filesystem>
#include <set>
#include <stop_token>
#include <string>

#include "warpsweep/v1/worker_service.grpc.pb.h"

namespace warpsweep {

// Keeps leases' blobs in a folder, each under its SHA-256. A blob that is missing or damaged is
// fetched again. A link stands for a file that a command on this machine has lent, and is trusted.
// Thread-safe.
class BlobFetcher {
 public:
  // With an empty `folder`, the fetcher does nothing. `stub` must outlive the fetcher.
  BlobFetcher(v1::WorkerService::Stub& stub, std::filesystem::path folder)
      : stub_(stub), folder_(std::move(folder)) {}

  // Returns once all the lease's blobs are in the folder. Throws if a download fails or is stopped.
  void Fetch(const v1::Lease& lease, const std::stop_token& stop);

  // Deletes a blob if the folder has it. It does not wait for a download.
  void Remove(const std::string& sha256) const;

 private:
  void Download(const std::string& sha256, const std::stop_token& stop);

  v1::WorkerService::Stub& stub_;
  const std::filesystem::path folder_;
  absl::Mutex mutex_;
  std::set<std::string> checked_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace warpsweep
