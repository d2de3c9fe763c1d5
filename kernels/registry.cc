#include "kernels/registry.h"

#include <warpsweep_families.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "core/workload.h"

namespace warpsweep {

#define WARPSWEEP_DECLARE(folder) \
  namespace folder {              \
  const Family& GetFamily();      \
  }
WARPSWEEP_FAMILIES(WARPSWEEP_DECLARE)

const std::vector<const Family*>& Families() {
#define WARPSWEEP_ENTRY(folder) &folder::GetFamily(),
  static const std::vector<const Family*> kFamilies{WARPSWEEP_FAMILIES(WARPSWEEP_ENTRY)};
  return kFamilies;
}

const Family* FindFamily(const std::string& kernel) {
  std::string name = Lower(Trim(kernel));
  std::ranges::replace(name, '_', '-');
  if (name == "top-k") name = "topk";
  for (const Family* family : Families()) {
    if (family->info().name == name) return family;
  }
  return nullptr;
}

const Family* FindFamily(const v1::Problem& problem) {
  return IsOwnKernel(problem) ? nullptr : FindFamily(problem.kernel());
}

const Family& GetFamily(const std::string& kernel) {
  if (const Family* family = FindFamily(kernel)) return *family;
  std::vector<std::string> names;
  for (const Family* family : Families()) names.push_back(family->info().name);
  throw BadInput("unknown kernel {}; {}", Quote(kernel), Suggest(kernel, names));
}

}  // namespace warpsweep
