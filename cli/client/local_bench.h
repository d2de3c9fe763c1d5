#pragma once

#include <memory>

#include "capture/describe/bench.h"
#include "cli/flags/groups.h"
#include "os/paths.h"
#include "os/process.h"

namespace warpsweep {

// Has warpsweep-worker compile and replay a capture's drafts. Methods throw Interrupted once a stop
// is requested. Not thread-safe.
class LocalBench : public capture::Bench {
 public:
  explicit LocalBench(WorkerFlags flags) : flags_(std::move(flags)) {}
  LocalBench(const LocalBench&) = delete;
  LocalBench& operator=(const LocalBench&) = delete;
  ~LocalBench() override;

  v1::CompiledSpec Compile(const LoadedSpec& spec, int arch,
                           const std::filesystem::path& folder) override;
  v1::ReplayResponse Replay(const LoadedSpec& spec, const std::string& gpu_uuid,
                            uint32_t runs) override;

 private:
  WorkerFlags flags_;
  TempFolder blobs_;
  std::unique_ptr<Process> replayer_;  // It stays, since starting on a GPU takes seconds.
};

}  // namespace warpsweep
