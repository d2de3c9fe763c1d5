#include "core/domain.h"

#include <unordered_set>

#include "core/hash.h"

namespace warpsweep {
namespace {

constexpr uint64_t kMaxCounted = 200'000;

}  // namespace

std::optional<Identity> Domain::Identify(const Point& point) const {
  if (!space_.Contains(point)) return std::nullopt;
  if (rules_) return rules_(space_, point);
  Identity identity{point.algorithm, point.algorithm};
  const auto& parameters = space_.algorithms()[point.algorithm].parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    identity.policy = Mix(identity.policy, point.indexes[i]);
    if (!parameters[i].runtime) identity.kernel = Mix(identity.kernel, point.indexes[i]);
  }
  return identity;
}

std::optional<uint64_t> Domain::CountValid(uint64_t enough) const {
  if (!rules_) return space_.size();
  uint64_t valid = 0;
  for (uint32_t a = 0; a < space_.algorithms().size(); ++a) {
    const Algorithm& algorithm = space_.algorithms()[a];
    // One point answers for all that share its compile-time values.
    const uint64_t stride = algorithm.listed.empty() ? algorithm.Combinations(true) : 1;
    if (algorithm.size() / stride > kMaxCounted) return std::nullopt;
    for (uint64_t i = 0; i < algorithm.size() && valid < enough; i += stride) {
      if (Identify({a, algorithm.At(i)})) valid += stride;
    }
  }
  return valid;
}

std::optional<uint64_t> Domain::CountDistinct() const {
  if (!rules_) return space_.size();
  if (space_.size() > kMaxCounted) return std::nullopt;
  std::unordered_set<uint64_t> policies;
  for (uint32_t a = 0; a < space_.algorithms().size(); ++a) {
    const Algorithm& algorithm = space_.algorithms()[a];
    for (uint64_t i = 0; i < algorithm.size(); ++i) {
      if (const auto identity = Identify({a, algorithm.At(i)})) policies.insert(identity->policy);
    }
  }
  return policies.size();
}

}  // namespace warpsweep
