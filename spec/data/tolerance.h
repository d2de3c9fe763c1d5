#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "spec/program.h"

// Fits a comparison's tolerances to its expected values, and tries it on planted faults.
namespace warpsweep::spec {

// A check must be able to tell these wrong outputs from the right output.
enum class Fault : uint8_t { kZeros, kDoubled, kShifted, kLastTileDropped };

struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

// Holds what a check sees when a fault is planted in the expected values.
struct Sighting {
  bool differs = false;  // Set if the fault changes some element.
  bool caught = false;
};

struct FittedTolerance {
  Tolerance tolerance;
  std::string warning;  // Empty if the check catches every fault.
};

// `scale` is the typical magnitude of the expected values that are not zero, or 0 if all are.
FittedTolerance FitTolerance(const Comparison& comparison, const Buffer& buffer, double scale,
                             const std::function<Sighting(Fault, Tolerance)>& plant);

}  // namespace warpsweep::spec
