#include "core/space/steps.h"

namespace warpsweep {

std::vector<Point> OneStepFrom(const Space& space, const Point& centre) {
  const std::vector<Parameter>& parameters = space.algorithms()[centre.algorithm].parameters;
  std::vector<Point> points;
  for (size_t p = 0; p < parameters.size(); ++p) {
    for (const uint32_t index : {centre.indexes[p] - 1, centre.indexes[p] + 1}) {
      if (!parameters[p].runtime && index < parameters[p].values.size())
        points.emplace_back(centre).indexes[p] = index;
    }
  }
  return points;
}

}  // namespace warpsweep
