#pragma once

#include <cmath>
#include <map>
#include <tuple>

#include "core/space/space.h"

namespace warpsweep {

// Learns which kernels are slow to compile, as a product of one factor for each parameter's value.
class CompileCost {
 public:
  void Add(const Point& point, double seconds);
  // Returns the logarithm of the point's cost over the usual cost, or 0 while nothing is known.
  double Guess(const Point& point) const;
  // This is 0 while nothing is known.
  double usual_seconds() const { return all_.count == 0 ? 0 : std::exp(all_.sum / all_.count); }

 private:
  struct Mean {
    double sum = 0;
    double count = 0;
  };

  // These are means of log seconds: over all points, and by algorithm, parameter and index.
  Mean all_;
  std::map<std::tuple<uint32_t, size_t, uint32_t>, Mean> by_value_;
};

}  // namespace warpsweep
