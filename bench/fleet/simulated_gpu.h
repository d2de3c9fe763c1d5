#pragma once

#include <absl/synchronization/mutex.h>

#include <map>
#include <set>

#include "tests/support/fake_device.h"
#include "warpsweep/v1/compile_service.grpc.pb.h"

namespace warpsweep {

// The defaults are about those of f32 reduce on an H100 with 16 cores, and of select's libraries.
struct Costs {
  double headers = 2.5;      // A compiler's first program takes this much longer.
  double program = 0.3;      // Each of NVRTC's programs takes this, beside its kernels.
  double kernel = 0.4;       // This is the median.
  double spread = 0.3;       // The logarithms of the kernels' costs have this deviation.
  double nvcc = 4.5;         // nvcc takes this, beside the kernel.
  double draft_share = 0.2;  // A draft costs this share of its kernel.
  double draft_noise = 0.1;  // The logarithms of drafts' times stray by this.
  double library = 12;       // A library of a family's variants takes this, beside its kernels.
  double library_kernel = 1.2;
  double item = 1.3e-12;  // The base takes this for each element, and 5 microseconds.
};

// Holds the kernels that have been compiled, for one worker or for all.
struct Compiles {
  absl::Mutex mutex;
  std::map<std::string, bool> done ABSL_GUARDED_BY(mutex);  // It is false while one is under way.
};

// A GPU worker's device that sleeps for as long as compiling and timing would take. It chooses
// between its own compilers and the coordinator's as a CompilePool does.
class SimulatedGpu : public FakeDevice {
 public:
  // `cubins` must outlive it.
  SimulatedGpu(const std::string& address, const Costs& costs, int cores, int farm,
               Compiles& cubins);

  v1::RegisterRequest Describe() const override;
  std::vector<Program> Build(const v1::Lease& lease, const std::vector<v1::Variant>& variants,
                             const std::stop_token& stop) override;
  std::optional<v1::Failure> Check(const Program& program, const Workload* workload) override;
  std::optional<TimingFailure> Time(const std::vector<Shots>& shots) override;
  double Now() const override;

 private:
  enum class Builder : uint8_t { kNvrtcCubin, kNvccCubin, kLibrary };

  std::vector<Program> BuildOneWay(const v1::Lease& lease, const std::vector<v1::Variant>& variants,
                                   const std::stop_token& stop);
  std::vector<double> CompileOnce(const std::vector<std::string>& keys, Builder builder,
                                  double kernel_seconds, const std::stop_token& stop);
  double BaseSeconds(const Workload& workload) const;
  void Occupy(double seconds, Builder builder, const std::stop_token& stop);

  const std::unique_ptr<v1::CompileService::Stub> stub_;
  const Costs costs_;
  const int cores_;
  const int farm_;
  Compiles& cubins_;
  Compiles libraries_;  // They are host code, so no other worker shares them.
  Random noise_{1};
  absl::Mutex places_;
  int here_ ABSL_GUARDED_BY(places_) = 0;
  int there_ ABSL_GUARDED_BY(places_) = 0;
  int warm_ ABSL_GUARDED_BY(places_) = 0;  // So many compilers have read the headers.
};

}  // namespace warpsweep
