#include "bench/fleet/simulated_gpu.h"

#include <fmt/format.h>

#include <future>

#include "bench/fleet/simulated_farm.h"
#include "core/hash.h"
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

}  // namespace

SimulatedGpu::SimulatedGpu(const std::string& address, const Costs& costs, int cores, int farm,
                           Compiles& compiles)
    : stub_(v1::CompileService::NewStub(Dial(address))),
      costs_(costs),
      cores_(cores),
      farm_(farm),
      compiles_(compiles) {}

v1::RegisterRequest SimulatedGpu::Describe() const {
  v1::RegisterRequest request = FakeDevice::Describe();
  request.set_compilers(cores_);
  return request;
}

double SimulatedGpu::Now() const { return SteadySeconds(); }

void SimulatedGpu::Occupy(double seconds, bool by_nvcc, const std::stop_token& stop) {
  const auto has_room = [&] {
    places_.AssertHeld();
    return here_ < cores_ || there_ < farm_;
  };
  places_.LockWhen(absl::Condition(&has_room));
  const bool here = here_ < cores_;
  ++(here ? here_ : there_);
  if (here_ + there_ > warm_ && !by_nvcc) seconds += costs_.headers;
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

// Returns what the kernels that nobody else had compiled took, on average.
double SimulatedGpu::CompileOnce(const std::vector<std::string>& keys, double fixed, double share,
                                 const std::stop_token& stop) {
  std::vector<std::string> mine;
  double seconds = fixed;
  compiles_.mutex.Lock();
  for (const std::string& key : keys) {
    if (!compiles_.done.emplace(key, false).second) continue;
    mine.push_back(key);
    seconds +=
        share * costs_.kernel * std::exp(costs_.spread * Trait(key.substr(key.find(' ') + 1), 1));
  }
  compiles_.mutex.Unlock();
  if (!mine.empty()) Occupy(seconds, mine.front().starts_with(kNvcc), stop);
  const absl::MutexLock lock(&compiles_.mutex);
  for (const std::string& key : mine) {
    compiles_.done[key] = true;
    if (stop.stop_requested()) compiles_.done.erase(key);
  }
  const auto ready = [&] {
    compiles_.mutex.AssertHeld();
    return std::ranges::all_of(keys, [&](const std::string& key) {
      return !compiles_.done.contains(key) || compiles_.done.at(key);
    });
  };
  compiles_.mutex.Await(absl::Condition(&ready));
  return mine.empty() ? 0 : seconds / static_cast<double>(mine.size());
}

std::vector<Program> SimulatedGpu::Build(const v1::Lease& lease,
                                         const std::vector<v1::Variant>& variants,
                                         const std::stop_token& stop) {
  const bool by_nvcc = (lease.has_confirm() && !lease.confirm().as_screened()) ||
                       lease.screen().builder() == v1::BUILDER_NVCC;
  const bool drafts = lease.screen().drafts();
  std::vector<Program> programs;
  std::vector<std::future<double>> apart;
  std::vector<std::string> together;
  for (const v1::Variant& variant : variants) {
    const bool draft = drafts && variant.name() != kBase;
    const std::string key = (by_nvcc ? "nvcc " : draft ? "draft " : "nvrtc ") + variant.name();
    programs.push_back(
        {.variant = variant, .kernel = key, .draft = draft, .compiler = by_nvcc ? kNvcc : kNvrtc});
    if (!by_nvcc && variant.name() != kBase) {
      together.push_back(key);
      continue;
    }
    apart.push_back(std::async(std::launch::async, [&, key] {
      return CompileOnce({key}, by_nvcc ? costs_.nvcc : costs_.program, 1, stop);
    }));
  }
  const double each = CompileOnce(together, costs_.program, drafts ? costs_.draft_share : 1, stop);
  for (size_t i = 0; i < together.size(); ++i) programs[i].compile_seconds = each;
  for (size_t i = 0; i < apart.size(); ++i)
    programs[together.size() + i].compile_seconds = apart[i].get();
  ThrowIfStopped(stop);
  return programs;
}

std::optional<TimingFailure> SimulatedGpu::Time(const std::vector<Shots>& shots) {
  double total = 0;
  for (const Shots& shot : shots) {
    const std::string& name = shot.program->variant.name();
    double seconds = 5e-6 + costs_.item * static_cast<double>(Elements(*shot.workload));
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
