#pragma once

#include <absl/synchronization/mutex.h>

#include <atomic>
#include <cmath>
#include <deque>
#include <memory>
#include <set>
#include <stop_token>
#include <vector>

#include "kernels/family.h"
#include "os/cgroup.h"
#include "os/paths.h"
#include "os/process.h"
#include "worker/gpu/compile/compile_cache.h"
#include "worker/gpu/compile/nvcc.h"
#include "worker/gpu/compile/toolkit.h"
#include "worker/gpu/farm/farm.h"

namespace warpsweep {

struct Compiled {
  link::Kernel kernel;
  std::optional<v1::Failure> failure;
  bool settled = true;  // Set if another try would fail too, unlike after a time-out or a crash.
  // This is the unit's share of a compiler's time, or 0 if this call did not compile it.
  double seconds = 0;
};

// Runs long-lived compiler processes behind a cache, for all GPUs of a host. Thread-safe.
class CompilePool {
 public:
  static constexpr int kAsManyAsFit = 0;  // As Options::compilers, this asks for CompilersThatFit.

  struct Options {
    std::filesystem::path program;  // This is the path of warpsweep-worker.
    std::filesystem::path cache;
    int compilers = 1;
    double limit_seconds = 120;    // This limits the compile time of one variant.
    bool allow_unconfined = true;  // Compile users' code even where there is no Landlock.
    uint64_t cache_bytes = UINT64_MAX;
    Cgroups cgroups;
    std::filesystem::path blobs;  // Jobs' files are kept here. The default is within the cache.
    std::shared_ptr<Farm>
        farm;  // If it is set, cubins and their compiling are shared with a fleet.
  };

  explicit CompilePool(Options options);

  int size() const { return size_; }
  std::filesystem::path cache() const { return std::filesystem::absolute(options_.cache); }
  std::filesystem::path blobs() const {
    return options_.blobs.empty() ? cache() / "blobs" : options_.blobs;
  }

  // Returns the versions of the compilers and of CCCL, and the flags. Without an nvcc, NVRTC does
  // nvcc's work.
  v1::Toolchain Toolchain(int arch) const;

  // Returns whether the last compiler to answer was confined.
  bool sandboxed() const { return sandboxed_; }

  // Returns one result for each unit. The units that are not in the cache share one program, which
  // is much quicker than a program each. If that fails they are compiled apart, so that a bad unit
  // costs only itself. Waits for a unit that another thread is compiling. Throws soon after `stop`.
  std::vector<Compiled> Compile(const Source& source, int arch, const std::vector<Symbols>& units,
                                const std::stop_token& stop = {});

  // Compiles the units of a request in the same way. `by_user` says that some of the source came
  // with a job.
  std::vector<Compiled> Compile(link::CompileRequest request, bool by_user,
                                const std::stop_token& stop = {});

  // Compiles a request of another machine as it is, with no cache.
  link::CompileReply CompileForOthers(link::CompileRequest request, const std::stop_token& stop);

  bool has_nvcc() const { return !nvcc_.version.empty(); }

  // Tells users why NVRTC does nvcc's work, if there is an nvcc but it is broken.
  std::string nvcc_note() const;

  // The compilers can read the HeaderTrees in this folder.
  std::filesystem::path trees() const;

 private:
  struct Compiler {
    std::unique_ptr<TempFolder> scratch;
    std::unique_ptr<Process> process;
  };

  enum class Venue : uint8_t {
    kAnywhere,  // A compiler here is taken if one is idle, and otherwise one of the farm.
    kHere,
    kAlone,  // All other compilers here are waited for and ended, and none starts meanwhile.
  };

  struct Job {
    std::string key;
    const link::Unit* unit;
    Compiled* result;
  };

  Compiler Start() const;
  // Returns nullopt for a turn on the farm, which the caller must give back.
  std::optional<Compiler> Borrow(Venue venue, const std::stop_token& stop);
  link::CompileReply Ask(const link::CompileRequest& request, Venue venue,
                         const std::stop_token& stop);
  link::CompileReply AskHere(Compiler compiler, const link::CompileRequest& request,
                             const std::stop_token& stop);
  // Moves the jobs that the fleet has compiled out of `jobs`.
  void TakeFromFleet(const link::CompileRequest& request, std::vector<Job>& jobs,
                     const std::stop_token& stop);
  void CompileTogether(link::CompileRequest request, const std::vector<Job>& jobs,
                       const std::stop_token& stop);
  void CompileApart(const link::CompileRequest& request, const std::vector<Job>& jobs,
                    const link::CompileReply& failed, const std::stop_token& stop);
  void TrimIfDue();
  void Keep(const link::CompileRequest& request, const link::CompileReply& reply,
            const std::vector<Job>& jobs);
  // Moves out of `jobs` and returns the jobs that no other thread is compiling. The caller must
  // compile them. Waits briefly if there are none.
  std::vector<Job> Claim(std::vector<Job>& jobs);

  const Options options_;
  const Toolkit toolkit_;
  const std::string nvrtc_version_;
  const CompileCache cache_;
  const NvccProbe nvcc_;
  const int size_;
  const std::string cccl_version_;
  const TempFolder scratch_;
  std::atomic<bool> sandboxed_ = false;
  std::atomic<double> trimmed_ = -HUGE_VAL;  // Says when the cache was last trimmed.

  absl::Mutex mutex_;
  absl::CondVar changed_;
  // An idle compiler has no process until it is needed.
  std::vector<Compiler> idle_ ABSL_GUARDED_BY(mutex_);
  bool lent_alone_ ABSL_GUARDED_BY(mutex_) = false;
  int on_farm_ ABSL_GUARDED_BY(mutex_) = 0;  // So many compiles are under way there.
  // Lists the threads that wait for a compiler.
  std::deque<const void*> queue_ ABSL_GUARDED_BY(mutex_);
  std::set<std::string> under_way_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace warpsweep
