#include "bench/fleet/simulated_gpu.h"

#include <fmt/format.h>

#include <future>

#include "bench/fleet/simulated_farm.h"
#include "core/hash.h"
#include "kernels/registry.h"
#include "os/clock.h"
#include "proto/channel.h"
#include "search/prove/trial.h"
#include "worker/checked_device.h"

namespace warpsweep {
namespace {

// Gives a normal value that is fixed for a name. Each parameter's value has its part in it.
double Trait(const std::string& variant, uint64_t salt) {
  const std::vector<std::string> parts = Split(variant, '.');
  double sum = 0;
  for (const std::string& part : parts) {
    Random random(Mix(Hash64(part), salt));
    sum += Normal(random);
  }
  return sum / std::sqrt(static_cast<double>(parts.size()));
}

// Variants that differ only in run-time parameters share their code until they are finalists.
std::string KeyOf(const v1::Problem& problem, const v1::Variant& variant, bool exact, bool draft) {
  if (IsOwnKernel(problem) || GetFamily(problem).info().quick)
    return (exact ? "exact " : draft ? "draft " : "screened ") + variant.name();
  const Policy policy = GetFamily(problem).Resolve(problem, variant).value();
  return "library " + Sha256(exact ? policy.selector : policy.search_selector);
}

}  // namespace

SimulatedGpu::SimulatedGpu(const std::string& address, const Costs& costs, int cores, int farm,
                           Compiles& cubins)
    : stub_(v1::CompileService::NewStub(Dial(address))),
      costs_(costs),
      cores_(cores),
      farm_(farm),
      cubins_(cubins) {}

v1::RegisterRequest SimulatedGpu::Describe() const {
  v1::RegisterRequest request = FakeDevice::Describe();
  request.set_compilers(cores_);
  return request;
}

double SimulatedGpu::Now() const { return SteadySeconds(); }

void SimulatedGpu::Occupy(double seconds, Builder builder, const std::stop_token& stop) {
  const auto has_room = [&] {
    places_.AssertHeld();
    return here_ < cores_ || (there_ < farm_ && builder != Builder::kLibrary);
  };
  places_.LockWhen(absl::Condition(&has_room));
  const bool here = here_ < cores_;
  ++(here ? here_ : there_);
  if (here_ + there_ > warm_ && builder == Builder::kNvrtcCubin) seconds += costs_.headers;
  warm_ = std::max(warm_, here_ + there_);
  places_.Unlock();
  if (here) {
    SleepUnlessStopped(seconds, stop);
  } else {
    static std::atomic<int> orders = 0;
    v1::OrderCompileRequest order;
    *order.mutable_toolchain() = Describe().environment().toolchain();
    order.set_request(fmt::format("{} {}", seconds, ++orders));
    order.set_limit_seconds(600);
    v1::OrderCompileResponse response;
    const auto context = CallContext(std::chrono::seconds(600));
    const std::stop_callback cancel(stop, [&] { context->TryCancel(); });
    (void)stub_->OrderCompile(context.get(), order, &response);
  }
  const absl::MutexLock lock(&places_);
  --(here ? here_ : there_);
}

// Returns each key's share of the time, which is 0 for a kernel that was compiled already.
std::vector<double> SimulatedGpu::CompileOnce(const std::vector<std::string>& keys, Builder builder,
                                              double kernel_seconds, const std::stop_token& stop) {
  Compiles& compiles = builder == Builder::kLibrary ? libraries_ : cubins_;
  std::vector<std::string> mine;
  std::vector<double> shares;
  double seconds = builder == Builder::kLibrary     ? costs_.library
                   : builder == Builder::kNvccCubin ? costs_.nvcc
                                                    : costs_.program;
  compiles.mutex.Lock();
  for (const std::string& key : keys) {
    if (shares.emplace_back(compiles.done.emplace(key, false).second) == 0) continue;
    mine.push_back(key);
    seconds += kernel_seconds * std::exp(costs_.spread * Trait(key.substr(key.find(' ') + 1), 1));
  }
  compiles.mutex.Unlock();
  if (!mine.empty()) Occupy(seconds, builder, stop);
  const absl::MutexLock lock(&compiles.mutex);
  for (const std::string& key : mine) {
    compiles.done[key] = true;
    if (stop.stop_requested()) compiles.done.erase(key);
  }
  const auto ready = [&] {
    return std::ranges::all_of(keys, [&](const std::string& key) {
      compiles.mutex.AssertHeld();
      return !compiles.done.contains(key) || compiles.done.at(key);
    });
  };
  compiles.mutex.Await(absl::Condition(&ready));
  for (double& share : shares) share *= seconds / std::max(1.0, static_cast<double>(mine.size()));
  return shares;
}

std::vector<Program> SimulatedGpu::Build(const v1::Lease& lease,
                                         const std::vector<v1::Variant>& variants,
                                         const std::stop_token& stop) {
  if (lease.screen().builder() != v1::BUILDER_BOTH) return BuildOneWay(lease, variants, stop);
  v1::Lease by_nvcc = lease;
  by_nvcc.mutable_screen()->set_builder(v1::BUILDER_NVCC);
  auto exact = std::async(std::launch::async, [&] { return BuildOneWay(by_nvcc, variants, stop); });
  const std::vector<Program> others = BuildOneWay(lease, variants, stop);
  std::vector<Program> programs = exact.get();
  for (size_t i = 0; i < programs.size(); ++i)
    programs[i].by_nvrtc = std::make_shared<Program>(others[i]);
  return programs;
}

std::vector<Program> SimulatedGpu::BuildOneWay(const v1::Lease& lease,
                                               const std::vector<v1::Variant>& variants,
                                               const std::stop_token& stop) {
  const Family* family = IsOwnKernel(lease.problem()) ? nullptr : &GetFamily(lease.problem());
  const bool library = family != nullptr && !family->info().quick;
  const bool exact = (lease.has_confirm() && !lease.confirm().as_screened()) ||
                     lease.screen().builder() == v1::BUILDER_NVCC;
  const Builder builder = library ? Builder::kLibrary
                          : exact ? Builder::kNvccCubin
                                  : Builder::kNvrtcCubin;
  const double kernel_seconds = library ? costs_.library_kernel : costs_.kernel;
  const bool drafts = lease.screen().drafts();
  // Only a user's programs name their compiler.
  std::string built_by;
  if (family == nullptr) built_by = exact ? kNvcc : kNvrtc;
  std::vector<Program> programs;
  std::vector<std::future<double>> apart;
  std::vector<std::string> together;
  for (const v1::Variant& variant : variants) {
    const bool draft = drafts && variant.name() != kBase;
    const std::string key = KeyOf(lease.problem(), variant, exact, draft);
    programs.push_back({.variant = variant, .kernel = key, .draft = draft, .compiler = built_by});
    // A spec's parameters are taken to be macros, so its variants share no compile.
    if (family != nullptr && !exact && variant.name() != kBase) {
      together.push_back(key);
      continue;
    }
    apart.push_back(std::async(std::launch::async, [&, key, draft] {
      return CompileOnce({key}, builder, kernel_seconds * (draft ? costs_.draft_share : 1), stop)
          .front();
    }));
  }
  const std::vector<double> seconds =
      CompileOnce(together, builder, kernel_seconds * (drafts ? costs_.draft_share : 1), stop);
  for (size_t i = 0; i < programs.size(); ++i)
    programs[i].compile_seconds = i < seconds.size() ? seconds[i] : apart[i - seconds.size()].get();
  ThrowIfStopped(stop);
  return programs;
}

double SimulatedGpu::BaseSeconds(const Workload& workload) const {
  return 5e-6 + costs_.item * static_cast<double>(Elements(workload));
}

// These costs were fitted to the confirm leases of 19 families on an H200.
std::optional<v1::Failure> SimulatedGpu::Check(const Program& /*program*/,
                                               const Workload* workload) {
  if (workload != nullptr)
    std::this_thread::sleep_for(std::chrono::duration<double>(1.1e-3 + 8 * BaseSeconds(*workload)));
  return std::nullopt;
}

std::optional<TimingFailure> SimulatedGpu::Time(const std::vector<Shots>& shots) {
  double total = 0;
  for (const Shots& shot : shots) {
    const std::string& name = shot.program->variant.name();
    double seconds = BaseSeconds(*shot.workload);
    if (name != kBase) seconds *= 0.85 + 0.3 * std::exp(0.8 * Trait(name, 2));
    if (shot.program->draft) seconds *= 1.3 * std::exp(costs_.draft_noise * Trait(name, 3));
    for (int i = 0; i < shot.count; ++i)
      shot.samples->add_gpu_seconds(seconds * (1 + 0.004 * Normal(noise_)));
    total += shot.count * (seconds + kSampleOverheadSeconds);
  }
  std::this_thread::sleep_for(std::chrono::duration<double>(total));
  return std::nullopt;
}

}  // namespace warpsweep
