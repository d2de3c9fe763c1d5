#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "gpu/spin.h"
#include "os/process.h"
#include "worker/gpu/link.pb.h"
#include "worker/gpu/run/launcher_cell.h"

namespace warpsweep {

// Asks a short-lived process, so that the caller never touches CUDA. Throws if there is no GPU.
link::RunReply ProbeGpus(const std::filesystem::path& program);

// Says what a worker does with users' launchers.
enum class HostCode : uint8_t { kRefused, kConfined, kUnconfined };

// Keeps a runner alive on one GPU. A step that crashes the runner, hangs it or may have damaged its
// buffers is blamed, and the next call gets a new runner. A problem with host code shares its
// runner with no other problem. Not thread-safe.
class RunnerClient {
 public:
  struct Options {
    std::filesystem::path program;  // This is the path of warpsweep-worker.
    int device = 0;
    double limit_seconds = 10;  // This limits one step, and grows with sizes beyond 2^28.
    HostCode host_code = HostCode::kRefused;
    // Only host code needs these two: the GPU's UUID, and the compile cache's folder.
    std::string uuid;
    std::filesystem::path cache;
  };

  explicit RunnerClient(Options options);

  v1::Calibration Calibrate();

  // Has the runner do gpu::TakeSpin, which leaves what is prepared alone.
  gpu::Spin Spin(double seconds);

  // Returns the runner's pid, or 0 after Release.
  pid_t pid() const { return process_ ? process_->pid() : 0; }

  // Ends the runner, so that another process has the GPU to itself.
  void Release() { process_.reset(); }

  const Options& options() const { return options_; }

  std::optional<v1::Unfit> Prepare(const link::Prepare& prepare);

  // These return the last request to prepare, and the warnings that it brought.
  const link::Prepare& wanted() const { return wanted_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  // Returns one reply for each step, up to and including the first that fails. Throws for a failure
  // that is no variant's fault.
  std::vector<link::RunReply> Run(const link::RunRequest& request);

 private:
  void Start();
  void Send(link::RunRequest request);
  link::RunReply SendPrepare();
  link::RunReply AwaitStep(const link::Step& step);

  Options options_;
  std::unique_ptr<LauncherCell> cell_;  // Null unless the runner is for host code.
  std::unique_ptr<Process> process_;
  link::Prepare wanted_;
  std::vector<std::string> warnings_;
  bool prepared_ = false;
};

}  // namespace warpsweep
