#pragma once

#include <algorithm>

#include "core/embedded.h"
#include "core/text.h"
#include "kernels/ranges.h"
#include "kernels/registry.h"
#include "kernels/variant_name.h"

namespace warpsweep {

inline v1::Problem MakeProblem(const std::string& kernel, const std::string& type = "i32",
                               const std::string& offset = "4") {
  v1::Problem problem;
  (*problem.mutable_options())["type"] = type;
  (*problem.mutable_options())["offset"] = offset;
  return GetFamily(kernel).Normalize(problem);
}

// From words such as "radix-sort type=u8 value=i64".
inline v1::Problem ParseProblem(const std::string& words, const std::string& source = "") {
  v1::Problem problem;
  problem.set_source(source);
  const std::vector<std::string> parts = Split(words, ' ');
  for (size_t i = 1; i < parts.size(); ++i)
    (*problem.mutable_options())[Split(parts[i], '=')[0]] = Split(parts[i], '=')[1];
  problem.set_kernel(parts[0]);
  return GetFamily(problem).Normalize(problem);
}

inline v1::Variant Named(const v1::Problem& problem, const std::string& name) {
  return ParseVariant(GetFamily(problem), problem, name);
}

// For each quick family, a variant that sets its optional parameters too, and
// that suits any type.
inline v1::Variant UnusualVariant(const v1::Problem& problem) {
  const std::map<std::string, std::string> names{
      {"reduce", "ipt_12.tpb_192.ipv_1.ld_4.ipt2_8.tpb2_512"},
      {"scan", "ipt_19.tpb_288.ns_856.dcid_1.l2w_1105.trp_1.ld_0"},
      {"reduce-deterministic", "ipt_12.tpb_192.red_1.tpb2_512"},
      {"radix-sort", "ipt_18.tpb_288.rank_1.scan_2.htpb_256.hipt_8.hprt_2"},
      {"topk", "ipt_7.tpb_288.ld_1.bpp_10.scan_1"}};
  return Named(problem, names.at(problem.kernel()));
}

std::span<const EmbeddedFile> OwnTypeSources();

// With one of the item types under examples/own-type.
inline v1::Problem OwnTypeProblem(const std::string& words) {
  const char* name = words.starts_with("scan") ? "affine.cuh" : "bounds.cuh";
  const auto file = std::ranges::find_if(
      OwnTypeSources(), [&](const EmbeddedFile& f) { return f.path.ends_with(name); });
  return ParseProblem(words + (words.starts_with("scan") ? " bytes=8" : " bytes=24"),
                      std::string(file->text));
}

// Every variant in some ranges.
inline std::vector<v1::Variant> VariantsIn(const std::string& kernel, const Ranges& ranges) {
  const Space space = FamilySpace(GetFamily(kernel).info().algorithms, ranges, 0);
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
