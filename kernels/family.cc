#include "kernels/family.h"

#include <algorithm>

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"

namespace warpsweep {

v1::Problem Family::Normalize(const v1::Problem& problem) const {
  v1::Problem normal;
  normal.set_kernel(info_.name);
  std::vector<std::string> names;
  for (const OptionInfo& option : info_.options) {
    (*normal.mutable_options())[option.name] = option.values.front();
    names.push_back(option.name);
  }
  for (const auto& [given_name, given_value] : problem.options()) {
    const auto option =
        std::ranges::find(info_.options, Lower(Trim(given_name)), &OptionInfo::name);
    if (option == info_.options.end()) {
      throw BadInput("{} has no option {}; {}", info_.name, Quote(given_name),
                     Suggest(given_name, names));
    }
    const std::string value = Lower(Trim(given_value));
    if (std::ranges::find(option->values, value) == option->values.end()) {
      throw BadInput("unknown {} {} for {}; {}", option->name, Quote(given_value), info_.name,
                     Suggest(value, option->values));
    }
    (*normal.mutable_options())[option->name] = value;
  }
  return normal;
}

Domain Family::MakeDomain(const v1::Problem& problem, Space space) const {
  const auto rules = [this, problem](const Space& in,
                                     const Point& point) -> std::optional<Identity> {
    const auto policy = Resolve(problem, in.ToVariant(point));
    if (!policy) return std::nullopt;
    return Identity{Hash64(policy->selector), Hash64(policy->search_selector)};
  };
  return Domain(std::move(space), rules);
}

}  // namespace warpsweep
