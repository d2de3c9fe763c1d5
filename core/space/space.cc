#include "core/space/space.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "core/error.h"
#include "core/text.h"

namespace warpsweep {
namespace {

constexpr double kMaxPoints = 0x1p62;

std::vector<Algorithm> ReadAlgorithms(const v1::Space& message) {
  std::vector<Algorithm> algorithms;
  for (const v1::Algorithm& given : message.algorithms()) {
    Algorithm& algorithm = algorithms.emplace_back(Algorithm{.name = given.name()});
    for (const v1::Parameter& parameter : given.parameters()) {
      std::vector<Value> values;
      values.reserve(parameter.values_size());
      for (const auto& value : parameter.values()) values.push_back(FromProto(value));
      algorithm.parameters.push_back({parameter.name(), std::move(values), parameter.runtime()});
    }
    for (const uint32_t index : given.listed()) {
      if (algorithm.listed.empty() ||
          algorithm.listed.back().size() == algorithm.parameters.size()) {
        algorithm.listed.emplace_back();
      }
      algorithm.listed.back().push_back(index);
    }
  }
  return algorithms;
}

void Validate(const Algorithm& algorithm) {
  if (algorithm.parameters.empty()) throw BadInput("the space has no parameter to tune");
  std::set<std::string> names;
  for (const Parameter& parameter : algorithm.parameters) {
    if (!names.insert(parameter.name).second) {
      throw BadInput("parameter {} appears twice", Quote(parameter.name));
    }
    if (parameter.values.empty() ||
        std::ranges::adjacent_find(parameter.values, std::greater_equal{}) !=
            parameter.values.end()) {
      throw BadInput("parameter {} needs distinct values in rising order", Quote(parameter.name));
    }
  }
  const auto within = [](uint32_t index, const Parameter& p) { return index < p.values.size(); };
  for (const Indexes& indexes : algorithm.listed) {
    if (!std::ranges::equal(indexes, algorithm.parameters, within)) {
      throw BadInput("a listed point lies outside the ranges of its space");
    }
  }
}

}  // namespace

uint64_t Algorithm::size() const {
  return listed.empty() ? Combinations(false) * Combinations(true) : listed.size();
}

uint64_t Algorithm::Combinations(bool runtime) const {
  uint64_t product = 1;
  for (const Parameter& parameter : parameters) {
    if (parameter.runtime == runtime) product *= parameter.values.size();
  }
  return product;
}

void Algorithm::SetCombination(bool runtime, uint64_t ordinal, Indexes& indexes) const {
  indexes.resize(parameters.size());
  for (size_t i = parameters.size(); i-- > 0;) {
    if (parameters[i].runtime != runtime) continue;
    indexes[i] = static_cast<uint32_t>(ordinal % parameters[i].values.size());
    ordinal /= parameters[i].values.size();
  }
}

Indexes Algorithm::At(uint64_t ordinal) const {
  if (!listed.empty()) return listed[ordinal];
  Indexes indexes;
  const uint64_t per_kernel = Combinations(true);
  SetCombination(false, ordinal / per_kernel, indexes);
  SetCombination(true, ordinal % per_kernel, indexes);
  return indexes;
}

Space::Space(std::vector<Algorithm> algorithms) : algorithms_(std::move(algorithms)) {
  if (algorithms_.empty()) throw BadInput("the space is empty");
  double points = 0;
  for (Algorithm& algorithm : algorithms_) {
    Validate(algorithm);
    std::ranges::sort(algorithm.listed);
    algorithm.listed.erase(std::unique(algorithm.listed.begin(), algorithm.listed.end()),
                           algorithm.listed.end());
    double product = 1;
    for (const Parameter& p : algorithm.parameters) product *= static_cast<double>(p.values.size());
    points += algorithm.listed.empty() ? product : 0;
  }
  if (points > kMaxPoints) throw BadInput("the space has over 2^62 points; narrow its ranges");
}

Space::Space(const v1::Space& message) : Space(ReadAlgorithms(message)) {}

uint64_t Space::size() const {
  uint64_t sum = 0;
  for (const Algorithm& algorithm : algorithms_) sum += algorithm.size();
  return sum;
}

bool Space::Contains(const Point& point) const {
  const auto& listed = algorithms_[point.algorithm].listed;
  return listed.empty() || std::ranges::binary_search(listed, point.indexes);
}

v1::Variant Space::ToVariant(const Point& point) const {
  const Algorithm& algorithm = algorithms_[point.algorithm];
  v1::Variant variant;
  variant.set_algorithm(algorithm.name);
  std::vector<std::string> parts;
  for (size_t i = 0; i < algorithm.parameters.size(); ++i) {
    const Parameter& parameter = algorithm.parameters[i];
    const Value& value = parameter.values[point.indexes[i]];
    (*variant.mutable_params()->mutable_fields())[parameter.name] = warpsweep::ToProto(value);
    parts.push_back(parameter.name + "_" + ToString(value));
  }
  variant.set_name(Join(parts, "."));
  return variant;
}

std::optional<Point> Space::Find(const v1::Variant& variant) const {
  const auto algorithm = std::ranges::find(algorithms_, variant.algorithm(), &Algorithm::name);
  if (algorithm == algorithms_.end()) return std::nullopt;
  Point point{.algorithm = static_cast<uint32_t>(algorithm - algorithms_.begin())};
  for (const Parameter& parameter : algorithm->parameters) {
    const auto field = variant.params().fields().find(parameter.name);
    if (field == variant.params().fields().end()) return std::nullopt;
    const Value wanted = FromProto(field->second);
    const auto value = std::ranges::lower_bound(parameter.values, wanted);
    if (value == parameter.values.end() || *value != wanted) return std::nullopt;
    point.indexes.push_back(static_cast<uint32_t>(value - parameter.values.begin()));
  }
  if (!Contains(point)) return std::nullopt;
  return point;
}

v1::Space Space::ToProto() const {
  v1::Space message;
  for (const Algorithm& algorithm : algorithms_) {
    v1::Algorithm& out = *message.add_algorithms();
    out.set_name(algorithm.name);
    for (const Parameter& parameter : algorithm.parameters) {
      v1::Parameter& written = *out.add_parameters();
      written.set_name(parameter.name);
      written.set_runtime(parameter.runtime);
      for (const Value& value : parameter.values) *written.add_values() = warpsweep::ToProto(value);
    }
    for (const Indexes& point : algorithm.listed) {
      out.mutable_listed()->Add(point.begin(), point.end());
    }
  }
  return message;
}

int IntParam(const v1::Variant& variant, const std::string& name) {
  const auto field = variant.params().fields().find(name);
  if (field != variant.params().fields().end() && field->second.has_number_value()) {
    const double number = field->second.number_value();
    if (number == std::floor(number) && std::abs(number) <= std::numeric_limits<int>::max()) {
      return static_cast<int>(number);
    }
  }
  throw BadInput("variant {} has no whole-numbered parameter {}", Quote(variant.name()), name);
}

bool IsReal(const v1::Parameter& parameter) {
  return parameter.real() || std::ranges::any_of(parameter.values(), [](const auto& value) {
           return value.number_value() != std::floor(value.number_value());
         });
}

}  // namespace warpsweep
