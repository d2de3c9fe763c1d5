#include "search/choose/surroundings.h"

#include <algorithm>
#include <cmath>

#include "core/space/steps.h"

namespace warpsweep {
namespace {

double NumberOf(const Value& value) {
  const auto* number = std::get_if<double>(&value);
  return number == nullptr ? 0 : *number;
}

uint32_t NearestIndex(const Parameter& parameter, double wanted) {
  const auto distance = [&](const Value& value) { return std::abs(NumberOf(value) - wanted); };
  return std::ranges::min_element(parameter.values, {}, distance) - parameter.values.begin();
}

}  // namespace

Point NearestPoint(const Space& space, const google::protobuf::Struct& values) {
  const auto known = [&](const Algorithm& algorithm) {
    return std::ranges::count_if(algorithm.parameters, [&](const Parameter& parameter) {
      return values.fields().contains(parameter.name);
    });
  };
  const auto algorithm = std::ranges::max_element(space.algorithms(), {}, known);
  Point point{static_cast<uint32_t>(algorithm - space.algorithms().begin())};
  for (const Parameter& parameter : algorithm->parameters) {
    const auto given = values.fields().find(parameter.name);
    point.indexes.push_back(
        given == values.fields().end() ? 0 : NearestIndex(parameter, given->second.number_value()));
  }
  return point;
}

std::vector<Point> Surroundings(const Domain& domain, const Point& centre) {
  const std::vector<Parameter>& parameters =
      domain.space().algorithms()[centre.algorithm].parameters;
  std::vector<Point> points;
  const auto add = [&](const Point& point) {
    if (domain.Identify(point) && std::ranges::count(points, point) == 0) points.push_back(point);
  };
  add(centre);
  std::ranges::for_each(OneStepFrom(domain.space(), centre), add);
  for (const double factor : {0.5, 2.0, 0.25}) {
    for (size_t p = 0; p < parameters.size(); ++p) {
      if (parameters[p].runtime) continue;
      Point point = centre;
      point.indexes[p] =
          NearestIndex(parameters[p], factor * NumberOf(parameters[p].values[centre.indexes[p]]));
      add(point);
    }
  }
  return points;
}

}  // namespace warpsweep
