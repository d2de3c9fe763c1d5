#pragma once

#include <gtest/gtest.h>

#include "core/random.h"
#include "kernels/ranges.h"
#include "kernels/registry.h"
#include "kernels/shared/declaration.h"

// Tests find the families here, so that a new one is tested without being named.
namespace warpsweep {

// Returns the families whose variants nvcc builds into shared libraries.
inline std::vector<const Family*> LibraryFamilies() {
  std::vector<const Family*> families;
  for (const Family* family : Families()) {
    if (!family->info().quick) families.push_back(family);
  }
  return families;
}

inline std::string FolderOf(const testing::TestParamInfo<const Family*>& info) {
  return info.param->folder();
}

inline void PrintTo(const Family* family, std::ostream* out) { *out << family->folder(); }

// Returns the problem in which every option has its last value.
inline v1::Problem UnusualProblem(const Family& family) {
  v1::Problem problem;
  for (const OptionInfo& option : family.info().options)
    (*problem.mutable_options())[option.name] = option.values.back();
  return family.Normalize(problem);
}

inline Domain DomainOf(const Family& family, const v1::Problem& problem,
                       const Ranges& ranges = {}) {
  return family.MakeDomain(problem, FamilySpace(family.Algorithms(problem), ranges, 0));
}

inline v1::Variant RandomVariant(const Domain& domain, Random& random) {
  const Algorithm& algorithm = domain.space().algorithms().front();
  while (true) {
    const Point point{0, algorithm.At(random.Below(algorithm.size()))};
    if (domain.Identify(point)) return domain.space().ToVariant(point);
  }
}

// Returns the first of the family's small workloads, at another size.
inline Workload WorkloadOf(const Family& family, uint64_t size) {
  return WithSize(family.SmallWorkloads().front(), size);
}

}  // namespace warpsweep
