#include "kernels/harness.h"

#include <warpsweep_families.h>

#include "core/error.h"
#include "kernels/registry.h"

namespace warpsweep {

#define WARPSWEEP_DECLARE(folder)                                                        \
  namespace folder {                                                                     \
  const Family& GetFamily();                                                             \
  std::unique_ptr<Harness> MakeHarness(const v1::Problem&, const Module&, cudaStream_t); \
  }
WARPSWEEP_FAMILIES(WARPSWEEP_DECLARE)

std::unique_ptr<Harness> MakeHarness(const v1::Problem& problem, const Module& support,
                                     cudaStream_t stream) {
  const Family* family = &GetFamily(problem.kernel());
#define WARPSWEEP_MAKE(folder) \
  if (family == &folder::GetFamily()) return folder::MakeHarness(problem, support, stream);
  WARPSWEEP_FAMILIES(WARPSWEEP_MAKE)
  throw Failed("{} has no harness", problem.kernel());
}

}  // namespace warpsweep
