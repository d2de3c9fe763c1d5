#include "os/paths.h"

#include <absl/cleanup/cleanup.h>
#include <sched.h>
#include <sys/vfs.h>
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
#include "core/text.h"
#include "os/cgroup.h"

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

std::vector<fs::path> CudaFolders() {
  std::vector<fs::path> roots{GetEnv("CUDA_HOME"), GetEnv("CUDA_PATH"), "/usr/local/cuda"};
  std::error_code ignored;
  for (const std::string& folder : Split(GetEnv("PATH"), ':'))
    roots.push_back(fs::canonical(fs::path(folder) / "nvcc", ignored).parent_path().parent_path());
  std::erase(roots, fs::path());
  return roots;
}

std::string HostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

int UsableCores() {
  cpu_set_t set;
  const int cores = sched_getaffinity(0, sizeof set, &set) == 0
                        ? CPU_COUNT(&set)
                        : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  return std::max(1, static_cast<int>(std::min<double>(cores, std::ceil(Cgroups().Cores()))));
}

std::optional<std::string> ReadBytes(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

void ReplaceFile(const fs::path& path, const std::function<bool(const fs::path&)>& write) {
  // Renaming would replace a device or a link rather than write through it.
  std::error_code ignored;
  const fs::file_status old = fs::symlink_status(path, ignored);
  const bool in_place = fs::exists(old) && !fs::is_regular_file(old);
  const fs::path part =
      in_place ? path.string() : fmt::format("{}.{}.part", path.string(), gettid());
  const absl::Cleanup remove_part = [&] {
    if (!in_place) unlink(part.c_str());
  };
  if (fs::is_regular_file(old)) {
    std::ofstream(part).close();
    fs::permissions(part, old.permissions() | fs::perms::owner_write, ignored);
  }
  if (!write(part) || (!in_place && rename(part.c_str(), path.c_str()) != 0))
    throw Failed("{}: cannot write it: {}", path.string(), std::strerror(errno));
}

void ReplaceFile(const fs::path& path, std::string_view bytes) {
  ReplaceFile(path, [&](const fs::path& part) {
    std::ofstream file(part, std::ios::binary);
    file << bytes;
    file.close();
    return file.good();
  });
}

bool IsOnNetwork(const fs::path& path) {
  // These are NFS, SMB in three kinds, AFS in two, Ceph, 9P, Lustre, GPFS, BeeGFS, PanFS, GFS2 and
  // OCFS2.
  constexpr std::array<uint32_t, 14> kShared{
      0x6969,     0x517b,     0xff534d42, 0xfe534d42, 0x5346414f, 0x6b414653, 0x00c36400,
      0x01021997, 0x0bd00bd0, 0x47504653, 0x19830326, 0xaad7aaea, 0x01161970, 0x7461636f};
  struct statfs system{};
  return statfs(path.c_str(), &system) == 0 &&
         std::ranges::count(kShared, static_cast<uint32_t>(system.f_type)) > 0;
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
