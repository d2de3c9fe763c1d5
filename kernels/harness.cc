#include "kernels/harness.h"

#include <warpsweep_families.h>

#include "kernels/registry.h"
#include "kernels/shared/harness/harness.h"
#include "os/shared_library.h"

namespace warpsweep {

#define WARPSWEEP_DECLARE(name) \
  namespace declared::name {    \
  BinderMaker MakeBinder;       \
  }
WARPSWEEP_QUICK_FAMILIES(WARPSWEEP_DECLARE)

void* Module::Address(size_t i) const {
  return SharedLibrary(path_).Find<void>(names_.at(i).c_str());
}

std::unique_ptr<Harness> MakeHarness(const v1::Problem& problem, const Module& support,
                                     cudaStream_t stream) {
  const Family& family = GetFamily(problem);
  declared::BinderMaker* make_binder = nullptr;
#define WARPSWEEP_FIND(name) \
  if (family.folder() == #name) make_binder = declared::name::MakeBinder;
  WARPSWEEP_QUICK_FAMILIES(WARPSWEEP_FIND)
  return declared::MakeHarness(family, problem, support, stream, make_binder);
}

}  // namespace warpsweep
