#include "worker/gpu/run/host_code.h"

#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "core/error.h"
#include "os/shared_library.h"
#include "worker/gpu/run/sandbox.h"

namespace warpsweep {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLeastMemoryBytes = uint64_t{4} << 30;  // A job's data files may take half.
constexpr uint64_t kMostFileBytes = uint64_t{256} << 20;
constexpr int kDataColumn = 6;

void Limit(int resource, uint64_t most) {
  const rlimit limit{most, most};
  setrlimit(resource, &limit);  // This fails only where a lower limit holds already.
}

// The driver loads more of its libraries from this folder when it needs them.
fs::path DriverFolder() {
  Dl_info driver{};
  dladdr(reinterpret_cast<void*>(SharedLibrary("libcuda.so.1").Find<void()>("cuInit")), &driver);
  return fs::canonical(driver.dli_fname).parent_path();
}

[[noreturn]] void ThrowUnconfined(const char* missing) {
  throw Failed(
      "{} is missing or blocked, so a launcher could reach the worker's secrets; start the worker "
      "with --allow-unconfined too if you trust every submitter",
      missing);
}

}  // namespace

void LimitHostMemory() {
  uint64_t memory = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  if (uint64_t quota = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> quota)
    memory = std::min(memory, quota);
  Limit(RLIMIT_DATA, std::max(memory / 2, kLeastMemoryBytes));
  std::ofstream("/proc/self/oom_score_adj") << 1000;
}

uint64_t HostMemoryInUse() {
  uint64_t pages = 0;
  std::ifstream figures("/proc/self/statm");
  for (int column = 0; column < kDataColumn; ++column) figures >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

void ConfineFiles(const fs::path& folder, const fs::path& libraries) {
  // The driver names its threads through /proc/self/task.
  Reach reach{
      .readable = {folder, libraries, DriverFolder(), "/usr/lib", "/usr/lib64", "/lib", "/lib64",
                   "/sys", "/proc/self", "/proc/driver/nvidia", "/proc/sys/vm", "/proc/cpuinfo",
                   "/proc/meminfo", "/proc/devices", "/proc/modules", "/dev/urandom"},
      .changeable = {"/proc/self/task", "/dev/dxg"},
      .writable = folder / "scratch"};
  for (const fs::directory_entry& device : fs::directory_iterator("/dev")) {
    if (device.path().filename().string().starts_with("nvidia")) reach.changeable.push_back(device);
  }
  fs::current_path(reach.writable);
  Limit(RLIMIT_FSIZE, kMostFileBytes);
  Limit(RLIMIT_CORE, 0);
  if (!ConfineTo(reach)) ThrowUnconfined("Landlock");
}

void ConfineCalls() {
  if (!ForbidMeddling()) ThrowUnconfined("seccomp");
}

}  // namespace warpsweep
