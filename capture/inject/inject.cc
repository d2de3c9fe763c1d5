// The driver loads this library into a program that runs under `warpsweep capture`. It only reports
// and reads: the command decides what to capture, and writes the files. Whatever goes wrong here,
// the program goes on.

#include <pthread.h>
#include <sys/un.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <thread>

#include "capture/inject/stop.h"
#include "capture/inject/timing.h"

namespace warpsweep::capture {
namespace {

constexpr auto kLaunchCalls = std::to_array<CUpti_CallbackId>(
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
     CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
     CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
     CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz});

constexpr auto kReportPeriod = std::chrono::milliseconds(100);

struct State {
  std::atomic<bool> on = true;
  std::mutex wire_mutex;
  std::optional<Wire> wire;
  std::mutex report_mutex;  // Reports take turns, so that none follows the last.
  bool reported_last = false;
  Witness witness;
  std::shared_timed_mutex launches;
  std::mutex counts_mutex;
  std::map<std::pair<CUfunction, Shape>, uint64_t> counts;
};

// It is never destroyed, since the program's threads may launch while the process exits.
State* state = nullptr;

// Holds what a thread keeps between entering a launch and leaving it.
struct ThreadState {
  bool in_callback = false;  // The library's own calls of the driver come back as callbacks too.
  bool launching = false;
  Stop* stop = nullptr;
};
thread_local ThreadState mine;

template <typename Parameters>
LaunchCall ReadPlainLaunch(const Parameters& given) {
  return {.handle = given.f,
          .grid = {given.gridDimX, given.gridDimY, given.gridDimZ},
          .block = {given.blockDimX, given.blockDimY, given.blockDimZ},
          .shared_bytes = given.sharedMemBytes,
          .parameters = given.kernelParams};
}

LaunchCall ReadLaunchEx(const cuLaunchKernelEx_params& given) {
  if (given.config == nullptr) return {};
  const CUlaunchConfig& config = *given.config;
  LaunchCall call{.handle = given.f,
                  .grid = {config.gridDimX, config.gridDimY, config.gridDimZ},
                  .block = {config.blockDimX, config.blockDimY, config.blockDimZ},
                  .shared_bytes = config.sharedMemBytes,
                  .parameters = given.kernelParams,
                  .extra = given.extra};
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    const auto& sides = attribute.value.clusterDim;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      call.cluster = {sides.x, sides.y, sides.z};
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
      call.cooperative = attribute.value.cooperative != 0;
  }
  return call;
}

// A call for the per-thread default stream has the same parameters as its twin.
LaunchCall ReadLaunch(CUpti_CallbackId id, const void* parameters) {
  const auto place = std::ranges::find(kLaunchCalls, id) - kLaunchCalls.begin();
  if (place / 2 == 1) return ReadLaunchEx(*static_cast<const cuLaunchKernelEx_params*>(parameters));
  LaunchCall call;
  if (place / 2 == 0) {
    const auto& given = *static_cast<const cuLaunchKernel_params*>(parameters);
    call = ReadPlainLaunch(given);
    call.extra = given.extra;
  } else {
    call = ReadPlainLaunch(*static_cast<const cuLaunchCooperativeKernel_params*>(parameters));
    call.cooperative = true;
  }
  return call;
}

void EndStop() {
  if (mine.stop == nullptr) return;
  delete std::exchange(mine.stop, nullptr);
  state->wire_mutex.unlock();
}

void EnterLaunch(const LaunchCall& call) {
  std::unique_lock counting(state->counts_mutex);
  const uint64_t count =
      ++state->counts[{call.handle, Shape::Of(call.grid, call.block, call.shared_bytes)}];
  counting.unlock();
  // The command is asked ever more rarely, so that a busy program hardly notices.
  if (std::has_single_bit(count) && call.handle != nullptr) {
    state->wire_mutex.lock();
    mine.stop = new Stop(*state->wire, state->witness, state->launches, call);
    if (mine.stop->Before(count)) return;
    EndStop();
  }
  state->launches.lock_shared();
  mine.launching = true;
}

void OnDriverCall(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  if (std::ranges::find(kLaunchCalls, id) == kLaunchCalls.end()) {
    if (state->on) state->witness.Note(id, data);
  } else if (data.callbackSite == CUPTI_API_ENTER) {
    if (state->on && !mine.launching && mine.stop == nullptr)
      EnterLaunch(ReadLaunch(id, data.functionParams));
  } else if (std::exchange(mine.launching, false)) {
    state->launches.unlock_shared();
  } else if (mine.stop != nullptr) {
    mine.stop->After(*static_cast<const CUresult*>(data.functionReturnValue));
    EndStop();
  }
}

void OnCallback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    const auto* module = static_cast<const CUpti_ModuleResourceData*>(
        static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor);
    if (state->on && module != nullptr && module->pCubin != nullptr)
      state->witness.NoteModule({module->pCubin, module->cubinSize});
    return;
  }
  if (std::exchange(mine.in_callback, true)) return;
  const int program_errno = errno;
  try {
    OnDriverCall(id, *static_cast<const CUpti_CallbackData*>(data));
  } catch (const std::exception&) {
    state->on = false;
    shutdown(state->wire->descriptor(), SHUT_RDWR);
    EndStop();
  }
  errno = program_errno;
  mine.in_callback = false;
}

void Report(bool last) {
  if (!state->on) return;
  const std::scoped_lock turn(state->report_mutex);
  if (state->reported_last) return;
  state->reported_last = last;
  try {
    const Message times = TakeTimes(last);
    const std::scoped_lock lock(state->wire_mutex);
    if (!times.is_null()) state->wire->Send(times);
  } catch (const std::exception&) {
    state->on = false;
  }
}

// A program that crashes then loses only its last moments.
void StartReporting() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all,
                  &before);  // The thread must take none of the program's signals.
  std::thread([] {
    for (; state->on; Report(false)) std::this_thread::sleep_for(kReportPeriod);
  }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  std::atexit([] { Report(true); });
}

void Subscribe() {
  CUpti_SubscriberHandle subscriber = nullptr;
  Check(WARPSWEEP_CUPTI(cuptiSubscribe)(&subscriber, OnCallback, nullptr),
        "subscribing to CUPTI, which takes one profiler at a time,");
  const auto enable = [&](CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    Check(WARPSWEEP_CUPTI(cuptiEnableCallback)(1, subscriber, domain, id),
          "asking CUPTI for calls");
  };
  enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
  for (const CUpti_CallbackId id : kLaunchCalls) enable(CUPTI_CB_DOMAIN_DRIVER_API, id);
  for (const CUpti_CallbackId id : Witness::Calls()) enable(CUPTI_CB_DOMAIN_DRIVER_API, id);
}

void Start(const Message& terms) {
  driver_library = dlopen("libcuda.so.1", RTLD_NOW);
  // A program such as PyTorch has loaded a copy of its own.
  cupti_library = dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD);
  if (cupti_library == nullptr)
    cupti_library = dlopen(terms.at("cupti").get<std::string>().c_str(), RTLD_NOW);
  if (driver_library == nullptr || cupti_library == nullptr)
    throw std::runtime_error("the driver or CUPTI could not be loaded");
  if (terms.at("capturing") == true) Subscribe();
  StartTiming();
  StartReporting();
}

void Connect(const char* path) {
  Descriptor own(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  std::strncpy(address.sun_path, path, sizeof address.sun_path - 1);
  if (connect(own.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return;
  constexpr int kBufferBytes = 4 << 20;
  setsockopt(own.get(), SOL_SOCKET, SO_SNDBUF, &kBufferBytes, sizeof kBufferBytes);
  state = new State;
  state->wire.emplace(std::move(own));
  // A forked child cannot use CUDA, and must not keep the command waiting.
  pthread_atfork(nullptr, nullptr, [] {
    state->on = false;
    state->wire.reset();
  });
  try {
    Start(state->wire->Receive());
  } catch (const std::runtime_error& error) {
    state->on = false;
    state->wire->Send({{"note", error.what()}});
  }
}

}  // namespace
}  // namespace warpsweep::capture

// The driver calls this from cuInit.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  using namespace warpsweep::capture;  // NOLINT(google-build-using-namespace)
  try {
    if (const char* path = std::getenv(kSocketVariable); path != nullptr && state == nullptr)
      Connect(path);
  } catch (const std::exception&) {
    if (state != nullptr) state->on = false;
  }
  return 1;
}
