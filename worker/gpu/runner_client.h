#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "os/process.h"
#include "worker/gpu/link.pb.h"

namespace warpsweep {

// Asks a short-lived process, so that the caller never touches CUDA. Throws if there is no GPU.
link::RunReply ProbeGpus(const std::filesystem::path& program);

// Keeps a runner alive on one GPU. A step that crashes it, hangs it or may have damaged its buffers
// is blamed, and the next call gets a new one. Not thread-safe.
class RunnerClient {
 public:
  struct Options {
    std::filesystem::path program;  // warpsweep-worker.
    int device = 0;
    double limit_seconds = 10;  // For one step. It grows with sizes beyond 2^28.
  };

  explicit RunnerClient(Options options);

  v1::Calibration Calibrate();

  // Ends the runner, so that another process has the GPU to itself. Returns what it was prepared
  // for.
  const link::Prepare& Release();

  const Options& options() const { return options_; }

  std::optional<v1::Unfit> Prepare(const link::Prepare& prepare);

  // One reply for each step, up to and including the first that fails.
  std::vector<link::RunReply> Run(const link::RunRequest& request);

 private:
  void Start();
  link::RunReply SendPrepare();

  Options options_;
  std::unique_ptr<Process> process_;
  link::Prepare wanted_;
  bool prepared_ = false;
};

}  // namespace warpsweep
