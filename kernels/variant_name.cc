#include "kernels/variant_name.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "kernels/ranges.h"

namespace warpsweep {

v1::Variant ParseVariant(const Family& family, const v1::Problem& problem,
                         const std::string& name) {
  Ranges values;
  for (const std::string& part : Split(Lower(name), '.')) {
    const size_t cut = part.find('_');
    if (cut == std::string::npos || part.find_first_of(",:") != std::string::npos ||
        !values.emplace(part.substr(0, cut), part.substr(cut + 1)).second) {
      throw BadInput(
          "{} is not a variant's name; write one as `warpsweep top` does, such as ipt_16.tpb_256",
          Quote(name));
    }
  }
  const Space space = FamilySpace(family.Algorithms(problem), values, 0);
  const Algorithm& algorithm = space.algorithms().front();
  for (const Parameter& parameter : algorithm.parameters) {
    if (!values.contains(parameter.name))
      throw BadInput("variant {} lacks a value for {}", Quote(name), parameter.name);
  }
  if (algorithm.parameters.size() != values.size())
    throw BadInput("variant {} mixes algorithms", Quote(name));
  v1::Variant variant = space.ToVariant({0, algorithm.At(0)});
  if (!family.Resolve(problem, variant)) {
    throw BadInput(
        "CUB cannot compile variant {}: its tile overflows shared memory or splits a warp",
        Quote(name));
  }
  return variant;
}

}  // namespace warpsweep
