#include "kernels/harness.h"

#include <warpsweep_families.h>

#include "core/embedded.h"
#include "core/error.h"
#include "core/hash.h"
#include "kernels/registry.h"

namespace warpsweep {

std::span<const EmbeddedFile> DeviceSources();

#define WARPSWEEP_DECLARE(folder)                                                \
  namespace folder {                                                             \
  const Family& GetFamily();                                                     \
  std::unique_ptr<Harness> MakeHarness(const v1::Problem&, cudaStream_t stream); \
  }
WARPSWEEP_FAMILIES(WARPSWEEP_DECLARE)

std::unique_ptr<Harness> MakeHarness(const v1::Problem& problem, cudaStream_t stream) {
  const Family* family = &GetFamily(problem.kernel());
#define WARPSWEEP_MAKE(folder) \
  if (family == &folder::GetFamily()) return folder::MakeHarness(problem, stream);
  WARPSWEEP_FAMILIES(WARPSWEEP_MAKE)
  throw Failed("{} has no harness", problem.kernel());
}

std::string_view DeviceSource(std::string_view path) {
  for (const EmbeddedFile& file : DeviceSources()) {
    if (file.path == path) return file.text;
  }
  throw Failed("{} is not built in", path);
}

std::string DeviceSourcesSha256() {
  std::string all;
  for (const EmbeddedFile& file : DeviceSources()) all += file.text;
  return Sha256(all);
}

}  // namespace warpsweep
