#pragma once

#include "kernels/ranges.h"
#include "kernels/registry.h"

namespace warpsweep {

inline v1::Problem MakeProblem(const std::string& kernel, const std::string& type = "i32",
                               const std::string& offset = "4") {
  v1::Problem problem;
  (*problem.mutable_options())["type"] = type;
  (*problem.mutable_options())["offset"] = offset;
  return GetFamily(kernel).Normalize(problem);
}

// Every variant in some ranges.
inline std::vector<v1::Variant> VariantsIn(const std::string& kernel, const Ranges& ranges) {
  const Space space = FamilySpace(GetFamily(kernel).info(), ranges, 0);
  std::vector<v1::Variant> variants;
  variants.reserve(space.size());
  for (uint64_t i = 0; i < space.size(); ++i) {
    variants.push_back(space.ToVariant({0, space.algorithms()[0].At(i)}));
  }
  return variants;
}

inline Ranges Lookback(const std::string& dcid = "1", const std::string& ns = "856") {
  return {{"ipt", "19"},   {"tpb", "288"}, {"ns", ns}, {"dcid", dcid},
          {"l2w", "1105"}, {"trp", "1"},   {"ld", "0"}};
}

inline Ranges Lookahead() {
  return {{"wrps", "2"}, {"lbi", "2"}, {"ipt", "16"}, {"lbs", "2"}, {"bis", "-1"}};
}

}  // namespace warpsweep
