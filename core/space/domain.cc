#include "core/space/domain.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_set>

#include "core/hash.h"
#include "core/interrupt.h"

namespace warpsweep {
namespace {

constexpr uint64_t kMaxCounted = 200'000;
constexpr size_t kRepairCandidates = 32;

}  // namespace

void Domain::Factor::Set(size_t combination, Indexes& indexes) const {
  for (size_t i = 0; i < parameters.size(); ++i)
    indexes[parameters[i]] = allowed[combination * parameters.size() + i];
}

Domain::Domain(Space space, Rules rules, std::optional<Guide> guide)
    : space_(std::move(space)), rules_(std::move(rules)), guide_(std::move(guide)) {
  if (!guide_) return;
  const std::vector<Parameter>& parameters = space_.algorithms().front().parameters;
  for (uint32_t p = 0; p < parameters.size(); ++p) {
    const auto has_it = [&](const Factor& f) { return std::ranges::count(f.parameters, p) > 0; };
    if (!parameters[p].runtime && std::ranges::none_of(guide_->factors, has_it))
      loose_.push_back(p);
  }
}

uint64_t Domain::CountCandidates(uint32_t algorithm) const {
  const Algorithm& own = space_.algorithms()[algorithm];
  if (!guide_) return own.listed.empty() ? own.Combinations(false) : own.size();
  uint64_t count = 1;
  for (const uint32_t p : loose_) count *= own.parameters[p].values.size();
  for (const Factor& factor : guide_->factors) count *= factor.size();
  return count;
}

Indexes Domain::Candidate(uint32_t algorithm, uint64_t ordinal) const {
  const Algorithm& own = space_.algorithms()[algorithm];
  if (!guide_) return own.At(own.listed.empty() ? ordinal * own.Combinations(true) : ordinal);
  Indexes indexes(own.parameters.size());
  const auto digit = [&](uint64_t base) { return std::exchange(ordinal, ordinal / base) % base; };
  for (const uint32_t p : loose_ | std::views::reverse)
    indexes[p] = static_cast<uint32_t>(digit(own.parameters[p].values.size()));
  for (const Factor& factor : guide_->factors) factor.Set(digit(factor.size()), indexes);
  return indexes;
}

void Domain::Repair(size_t parameter, Indexes& indexes, Random& random) const {
  if (!guide_) return;
  for (const Factor& factor : guide_->factors) {
    if (std::ranges::count(factor.parameters, parameter) == 0 || factor.allowed.empty()) continue;
    const auto distance = [&](size_t combination) {
      size_t sum = 0;
      for (size_t i = 0; i < factor.parameters.size(); ++i) {
        const uint32_t p = factor.parameters[i];
        if (factor.allowed[combination * factor.parameters.size() + i] == indexes[p]) continue;
        sum += p == parameter ? factor.parameters.size() : 1;
      }
      return sum;
    };
    std::array<size_t, kRepairCandidates> drawn{};
    for (size_t& combination : drawn) combination = random.Below(factor.size());
    factor.Set(std::ranges::min(drawn, {}, distance), indexes);
  }
}

std::optional<Identity> Domain::Identify(const Point& point) const {
  InterruptScope::ThrowIfInterrupted();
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
  if (guide_) {
    if (searches()) return std::nullopt;
    return CountCandidates(0) * space_.algorithms().front().Combinations(true);
  }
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
  if (guide_) return CountValid();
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
