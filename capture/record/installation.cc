#include "capture/record/installation.h"

#include "core/error.h"
#include "os/paths.h"
#include "os/shared_library.h"

namespace warpsweep::capture {

std::filesystem::path FindInjectedLibrary() {
  std::filesystem::path library =
      ProgramPath().parent_path().parent_path() / "lib/warpsweep/libwarpsweep-inject.so";
  if (std::filesystem::exists(library)) return library;
  throw Failed("{} is missing; install warpsweep-worker, or build with CUPTI's headers",
               library.string());
}

std::filesystem::path FindCupti() {
  constexpr const char* kName = "libcupti.so.13";
  std::vector<std::filesystem::path> places{GetEnv("WARPSWEEP_CUPTI")};
  if (places.front().empty()) {
    for (const std::filesystem::path& root : CudaFolders()) {
      for (const char* folder : {"lib64", "lib", "extras/CUPTI/lib64"})
        places.push_back(root / folder / kName);
    }
    // A build folder has a link to the copy that it was built with.
    places.push_back(FindInjectedLibrary().parent_path() / kName);
  }
  for (const std::filesystem::path& place : places) {
    if (std::error_code ignored; std::filesystem::exists(place, ignored))
      return std::filesystem::absolute(place);
  }
  throw Failed("CUPTI 13 was not found; install the CUDA 13 Toolkit, or set WARPSWEEP_CUPTI to {}",
               kName);
}

std::string CheckCupti() {
  FindInjectedLibrary();
  const std::filesystem::path path = FindCupti();
  uint32_t version = 0;
  if (const int code = SharedLibrary(path).Find<int(uint32_t*)>("cuptiGetVersion")(&version))
    throw Failed("{} does not work, and gives the code {}", path.string(), code);
  return fmt::format("{} (version {}) serves `warpsweep capture`", path.string(), version);
}

}  // namespace warpsweep::capture
