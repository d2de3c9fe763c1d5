#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Guesses how a program computes a side of its block or its grid. Many formulas fit a few launches,
// so the cheapest is taken.
namespace warpsweep::capture {

// Holds something that a formula may use, with its value in each launch.
struct Quantity {
  std::string text;
  std::vector<int64_t> values;
  int cost = 0;  // This is negative if the source suggests the quantity.
};

struct Formula {
  std::string text;
  int cost = 0;
  std::vector<std::string> factors;
  std::string size;  // Set only for a grid.
};

// Finds a product or quotient of `factors` that is `side`.
std::optional<Formula> FitBlockSide(int64_t side, const std::vector<Quantity>& factors);

// Finds one of `sizes`, and a product or quotient of `factors` that it is divided by, rounding up.
std::optional<Formula> FitGridSide(const std::vector<int64_t>& sides,
                                   const std::vector<Quantity>& sizes,
                                   const std::vector<Quantity>& factors);

}  // namespace warpsweep::capture
