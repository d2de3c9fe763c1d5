#include "worker/gpu/compile/toolkit.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "core/error.h"
#include "os/paths.h"

namespace warpsweep {

namespace fs = std::filesystem;

Toolkit FindToolkit() {
  std::error_code ignored;
  const fs::path wanted = ProgramPath().parent_path().parent_path() / "share/warpsweep/cccl";
  const fs::path cccl = fs::canonical(wanted, ignored);
  if (cccl.empty()) throw Failed("CCCL's headers are missing from {}", wanted.string());

  std::vector<fs::path> roots = CudaFolders();
  // Beyond the build's own folder, the path of its toolkit may be another user's to fill.
  if (fs::equivalent(wanted, WARPSWEEP_BUILD_DIR "/share/warpsweep/cccl", ignored)) {
    roots.insert(std::ranges::find(roots, "/usr/local/cuda"), WARPSWEEP_CUDA_ROOT);
  } else if (struct stat built{}; stat(WARPSWEEP_CUDA_ROOT, &built) == 0 &&
                                  (built.st_uid == 0 || built.st_uid == geteuid())) {
    roots.emplace_back(WARPSWEEP_CUDA_ROOT);
  }
  for (const fs::path& root : roots) {
    if (!fs::exists(root / "include/cuda_device_runtime_api.h", ignored)) continue;
    for (const char* folder : {"lib64", "lib"}) {
      const fs::path nvrtc = fs::canonical(root / folder / "libnvrtc.so.13", ignored);
      if (!nvrtc.empty())
        return {nvrtc, fs::canonical(root / "include"), cccl, fs::canonical(root) / "bin/nvcc"};
    }
  }
  throw Failed("NVRTC 13 was not found; install the CUDA 13 Toolkit, or set CUDA_HOME to it");
}

std::string CcclVersion(const Toolkit& toolkit) {
  std::ifstream header(toolkit.cccl / "cub/version.cuh");
  for (std::string previous, word; header >> word; previous = word) {
    if (int n = 0; previous == "#define" && word == "CUB_VERSION" && header >> n) {
      return fmt::format("{}.{}.{}", n / 100000, n / 100 % 1000, n % 100);
    }
  }
  throw Failed("{} holds no CUB", toolkit.cccl.string());
}

}  // namespace warpsweep
