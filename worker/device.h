#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/space/workload.h"
#include "warpsweep/v1/worker_service.pb.h"

namespace warpsweep {

// Holds a variant that is ready to run.
struct Program {
  v1::Variant variant;
  std::optional<v1::Failure> failure;  // Set if the variant could not be built.
  std::string policy;
  std::string kernel;  // This is equal for variants that differ only in run-time parameters.
  // This is equal for variants with the same machine code, launches and settings. It may be empty.
  std::string behaviour;
  double compile_seconds = 0;
  bool draft = false;
  std::string handle;  // Only the device that built the program can interpret this.

  // The remaining fields, except for the notes, are set only for a user's kernel.
  std::string compiler;
  // Names the workloads of a screen on which the spec's constraints rule the variant out.
  std::set<std::string> skipped;
  // If the code depends on the workload, this has the handle for each workload by its name.
  std::map<std::string, std::string> handles;
  // Holds NVRTC's build if the lease asks for both compilers.
  std::shared_ptr<const Program> by_nvrtc;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

// Asks for `count` samples of one program, to be appended to `samples`.
struct Shots {
  const Program* program;
  const Workload* workload;
  int count;
  v1::Samples* samples;
};

// Holds a failure, and the index of the Shots at which it happened.
struct TimingFailure {
  size_t index;
  v1::Failure failure;
};

// A device is a GPU with its compilers, or a recording of a GPU. A failure that is a variant's
// fault is returned, and leaves the device usable. Any other failure is thrown.
class Device {
 public:
  virtual ~Device() = default;

  virtual v1::RegisterRequest Describe() const = 0;

  // Returns the folder in which the device looks for a lease's blobs, each under its SHA-256. The
  // path is empty if the device needs no blobs.
  virtual std::filesystem::path BlobFolder() const { return {}; }

  // Returns a program for each variant. A confirm lease says whether it needs variants exactly as a
  // user would get them. Throws soon after `stop`, and throws bad input if no worker could build
  // the base. Thread-safe.
  virtual std::vector<Program> Build(const v1::Lease& lease,
                                     const std::vector<v1::Variant>& variants,
                                     const std::stop_token& stop) = 0;

  // Returns the values of a family's parameters in CUB's default, as far as they are known.
  // Thread-safe.
  virtual google::protobuf::Struct Survey(const v1::Problem& /*problem*/,
                                          const std::stop_token& /*stop*/) {
    return {};
  }

  // Returns whether a known fault makes the problem's base wrong from some size on, depending on
  // the card. Thread-safe.
  virtual bool BaseFailsWhenLarge(const v1::Problem& /*problem*/) const { return false; }

  // Only one thread at a time may call the remaining methods. A recording can neither calibrate nor
  // profile.
  virtual v1::Calibration Calibrate() { throw Failed("it is no real GPU"); }
  virtual v1::Profile Profile(const v1::Lease& /*lease*/, const Program& /*program*/,
                              const std::stop_token& /*stop*/) {
    throw Failed("only a real GPU can be profiled");
  }

  // Must be called for each lease before its checks and timings. Returns the workloads that do not
  // fit in memory, if any.
  virtual std::optional<v1::Unfit> Prepare(const v1::Lease& lease,
                                           const std::vector<Workload>& workloads) = 0;

  // Returns reasons to doubt the checks or the times of the prepared problem.
  virtual std::vector<std::string> Warnings() const { return {}; }

  // Gives one prepared workload other random inputs, or its usual inputs if `salt` is 0. Returns
  // false if the problem's inputs cannot change.
  virtual bool Reseed(const Workload& /*workload*/, uint64_t /*salt*/) { return false; }

  // Checks the output on a workload, or on the family's small inputs if `workload` is null.
  virtual std::optional<v1::Failure> Check(const Program& program, const Workload* workload) = 0;

  // Takes the shots in order, and stops at the first failure.
  virtual std::optional<TimingFailure> Time(const std::vector<Shots>& shots) = 0;

  // Returns the time in seconds. A recording's clock stands still.
  virtual double Now() const = 0;

  // Returns what disturbed the GPU at `since` or later, or an empty string.
  virtual std::string Disturbance(double since) const = 0;
};

}  // namespace warpsweep
