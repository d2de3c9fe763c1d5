#pragma once

#include <absl/synchronization/mutex.h>

#include <future>
#include <map>
#include <stop_token>
#include <vector>

#include "worker/device.h"
#include "worker/gpu/compile/compile_pool.h"
#include "worker/gpu/spec/requests.h"

namespace warpsweep {

// Returns the names of the workloads on which the spec's constraints rule the variant out.
std::set<std::string> SkippedBy(const Spec& spec, const v1::Variant& variant,
                                const std::vector<Workload>& workloads);

// Returns the failure of a variant that the constraints rule out on every workload.
v1::Failure NowhereLegal();

// Compiles a user's own kernel for one architecture, and chooses the compiler. It needs no GPU.
// Thread-safe. A base or a reference that cannot be built is thrown as bad input, and every method
// throws soon after its `stop`.
class SpecBuilder {
 public:
  // `pool` must outlive the builder. `blobs` is the folder with the spec's blobs.
  SpecBuilder(CompilePool& pool, const Spec& spec, int arch, const std::filesystem::path& blobs);
  SpecBuilder(const SpecBuilder&) = delete;
  SpecBuilder& operator=(const SpecBuilder&) = delete;
  ~SpecBuilder() { ending_.request_stop(); }

  struct Order {
    std::vector<v1::Variant> variants;
    // The arguments are checked on these workloads. Variants that behave alike on all of them get
    // the same Program::behaviour.
    std::vector<Workload> workloads;
    v1::Builder builder = v1::BUILDER_UNSPECIFIED;  // This applies where the spec leaves a choice.
    int programs = 1;  // Variants that could share one compile are dealt among this many programs.
    bool drafts = false;  // This applies to the variants that NVRTC builds.
  };

  // Returns a program for each of the variants, which may include the base.
  std::vector<Program> Build(const Order& order, const std::stop_token& stop = {});

  // Returns the code that computes the expected outputs.
  link::Kernel Reference(const std::stop_token& stop = {});

  const Spec& spec() const { return spec_; }
  const std::string& target() const { return requests_.target(); }

 private:
  // Says which compiler builds a program, and what the user should know about that.
  struct Choice {
    bool by_nvcc = false;
    std::vector<std::string> notes;
    std::vector<std::string> warnings;
  };

  struct Anchor {
    std::shared_future<Compiled> compiled;
    bool charged = false;  // Set once the compile time has been reported.
  };

  // The base and the reference are compiled once by each compiler, whichever lease asks first.
  std::shared_future<Compiled> StartAnchor(bool reference, bool by_nvcc);
  Compiled AwaitAnchor(bool reference, bool by_nvcc, const std::stop_token& stop);
  bool FirstTries(bool reference, bool wants_nvcc) const;
  Choice Choose(bool reference, bool wants_nvcc, const std::stop_token& stop);

  std::vector<Compiled> Compile(const std::vector<spec::Compilation>& compilations, bool by_nvcc,
                                const Order& order, const std::stop_token& stop);
  std::vector<Program> BuildWith(bool by_nvcc, const Order& order, const std::stop_token& stop);
  void Finish(const Compiled& compiled, const std::vector<Workload>& workloads,
              Program& program) const;
  void RetryByNvcc(const Order& order, std::vector<Program>& programs, const std::stop_token& stop);

  CompilePool& pool_;
  const Spec spec_;
  const SpecRequests requests_;
  std::stop_source ending_;
  absl::Mutex mutex_;
  std::map<std::pair<bool, bool>, Anchor> anchors_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace warpsweep
