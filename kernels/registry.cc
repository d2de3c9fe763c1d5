#include "kernels/registry.h"

#include <warpsweep_families.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/space/workload.h"
#include "core/text.h"
#include "core/toolchain.h"

namespace warpsweep {

#define WARPSWEEP_DECLARE(folder) \
  namespace declared::folder {    \
  const Family& GetFamily();      \
  }
WARPSWEEP_FAMILIES(WARPSWEEP_DECLARE)

namespace {

bool TakesOp(const Family& family, const v1::Problem& problem) {
  const auto op = std::ranges::find(family.info().options, "op", &OptionInfo::name);
  return op != family.info().options.end() &&
         std::ranges::any_of(problem.options(), [&](const auto& given) {
           return Lower(Trim(given.first)) == op->name &&
                  std::ranges::count(op->values, Lower(Trim(given.second))) > 0;
         });
}

}  // namespace

const std::vector<const Family*>& Families() {
#define WARPSWEEP_ENTRY(folder) &declared::folder::GetFamily(),
  static const std::vector<const Family*> kFamilies = [] {
    std::vector<const Family*> families{WARPSWEEP_FAMILIES(WARPSWEEP_ENTRY)};
    // Scripts may rely on the places that release 0.1 listed its families in.
    std::ranges::stable_sort(families, {}, [](const Family* family) {
      return PlaceInFirstRelease(family->info().name).value_or(SIZE_MAX);
    });
    return families;
  }();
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

bool IsKnownByOp(const Family& family) { return &family != FindFamily(family.info().name); }

const Family* FindFamily(const v1::Problem& problem) {
  const Family* first = IsOwnKernel(problem) ? nullptr : FindFamily(problem.kernel());
  if (first == nullptr) return nullptr;
  for (const Family* family : Families()) {
    if (family->info().name == first->info().name && TakesOp(*family, problem)) return family;
  }
  return first;
}

const Family* StoredFamily(const v1::Problem& problem) {
  const Family* family = FindFamily(problem);
  const bool namesake =
      family != nullptr && !ReservesName(problem.kernel()) && !problem.options().contains("type");
  return namesake ? nullptr : family;
}

bool ReservesName(const std::string& kernel) {
  const Family* family = FindFamily(kernel);
  return family != nullptr && PlaceInFirstRelease(family->info().name).has_value();
}

KernelKind KindOf(const v1::Problem& problem) {
  if (IsOwnKernel(problem)) return KernelKind::kSpec;
  return StoredFamily(problem) == nullptr ? KernelKind::kRecorded : KernelKind::kFamily;
}

Error UnknownKernel(const std::string& kernel) {
  std::set<std::string> names;
  for (const Family* family : Families()) names.insert(family->info().name);
  return BadInput("unknown kernel {}; {}", Quote(kernel),
                  Suggest(kernel, {names.begin(), names.end()}));
}

const Family& GetFamily(const std::string& kernel) {
  if (const Family* family = FindFamily(kernel)) return *family;
  throw UnknownKernel(kernel);
}

const Family& GetFamily(const v1::Problem& problem) {
  if (const Family* family = FindFamily(problem)) return *family;
  throw UnknownKernel(problem.kernel());
}

}  // namespace warpsweep
