#include "os/paths.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "core/error.h"

namespace warpsweep {
namespace {

namespace fs = std::filesystem;

fs::path UserFolder(const char* variable, const char* under_home) {
  if (const std::string set = GetEnv(variable); !set.empty()) return fs::path(set) / "warpsweep";
  const std::string home = GetEnv("HOME");
  return (home.empty() ? fs::current_path() : fs::path(home)) / under_home / "warpsweep";
}

}  // namespace

std::string GetEnv(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path ProgramPath() { return fs::read_symlink("/proc/self/exe"); }
fs::path DataFolder() { return UserFolder("XDG_DATA_HOME", ".local/share"); }
fs::path CacheFolder() { return UserFolder("XDG_CACHE_HOME", ".cache"); }

std::string HostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

int UsableCores() {
  cpu_set_t set;
  int cores = sched_getaffinity(0, sizeof set, &set) == 0
                  ? CPU_COUNT(&set)
                  : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  double quota = 0;
  double period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    cores = std::min(cores, static_cast<int>(std::ceil(quota / period)));
  }
  return std::max(1, cores);
}

std::optional<std::string> ReadBytes(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

void ReplaceFile(const fs::path& path, std::string_view bytes) {
  const std::string part = fmt::format("{}.{}.part", path.string(), gettid());
  std::ofstream file(part, std::ios::binary);
  file << bytes;
  file.close();
  if (file && rename(part.c_str(), path.c_str()) == 0) return;
  const std::string cause = std::strerror(errno);
  unlink(part.c_str());
  throw Failed("{}: cannot write it: {}", path.string(), cause);
}

void Touch(const fs::path& path) {
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
}

TempFolder::TempFolder(const fs::path& parent) {
  std::string name = parent / "warpsweep-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw Failed("cannot create a folder in {}: {}", parent.string(), std::strerror(errno));
  }
  path_ = name;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace warpsweep
