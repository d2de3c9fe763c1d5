#include "spec/data/tolerance.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace warpsweep::spec {
namespace {

constexpr auto kFaultNames = std::to_array<const char*>(
    {"all zeros", "doubled", "shifted by one element", "without its last tile"});

// A default is halved at most this often, so that it still allows another order of summation.
constexpr int kMostHalvings = 3;

// Zeros tell nothing of the scale, so this much of the tolerance for values of 1 is left to them.
constexpr double kScaleOfZeros = 1e-2;

std::vector<std::string> Missed(Tolerance tolerance,
                                const std::function<Sighting(Fault, Tolerance)>& plant) {
  std::vector<std::string> missed;
  for (size_t f = 0; f < kFaultNames.size(); ++f) {
    const Sighting seen = plant(static_cast<Fault>(f), tolerance);
    if (seen.differs && !seen.caught) missed.emplace_back(kFaultNames[f]);
  }
  return missed;
}

}  // namespace

FittedTolerance FitTolerance(const Comparison& comparison, const Buffer& buffer, double scale,
                             const std::function<Sighting(Fault, Tolerance)>& plant) {
  const TypeInfo& type = Describe(buffer.type);
  // One step of the type is always allowed, since rounding alone can cause it.
  const auto shrunk = [&](double factor) {
    if (!comparison.scaled) return Tolerance{comparison.absolute, comparison.relative};
    return Tolerance{
        std::max(comparison.absolute * factor * (scale > 0 ? scale : kScaleOfZeros), type.least),
        std::max(comparison.relative * factor, std::ldexp(1, -type.mantissa_bits))};
  };
  const Tolerance usual = shrunk(1);
  if (scale == 0) {
    if (comparison.expected) return {usual};
    return {usual, fmt::format("the check of {} is weak: every expected value is 0, so a variant "
                               "that computes nothing passes; fill the inputs otherwise",
                               buffer.name)};
  }
  const std::vector<std::string> missed = Missed(usual, plant);
  if (missed.empty()) return {usual};
  for (int halvings = 1; comparison.scaled && halvings <= kMostHalvings; ++halvings) {
    const Tolerance tighter = shrunk(std::ldexp(1, -halvings));
    if (Missed(tighter, plant).empty()) return {tighter};
  }
  const std::string cause =
      comparison.scaled
          ? fmt::format("its values differ too little for {}; fill the inputs otherwise", type.name)
          : fmt::format("lower the tolerance (atol {:g}, rtol {:g}), or leave it out",
                        usual.absolute, usual.relative);
  return {usual, fmt::format("the check of {} is weak: it passes an output that is {}; {}",
                             buffer.name, Join(missed, ", or "), cause)};
}

}  // namespace warpsweep::spec
