#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/space/value.h"
#include "warpsweep/v1/types.pb.h"

namespace warpsweep {

// Names a kernel's default configuration.
inline constexpr const char* kBase = "base";

struct Parameter {
  std::string name;
  std::vector<Value> values;  // The values are sorted and distinct.
  bool runtime = false;       // If set, one compiled kernel serves all values while searching.
};

// Holds one index into each parameter's values.
using Indexes = std::vector<uint32_t>;

// Describes one way to implement a kernel, with parameters of its own.
struct Algorithm {
  std::string name;  // The name is empty if the kernel has only one algorithm.
  std::vector<Parameter> parameters;
  std::vector<Indexes> listed;  // If any points are listed, no others exist. Space sorts them.

  // Counts the listed points, or every combination if none are listed.
  uint64_t size() const;

  // Counts the combinations of the run-time parameters, or else of the compile-time parameters.
  uint64_t Combinations(bool runtime) const;

  // Sets the indexes of the run-time or compile-time parameters to combination number `ordinal`.
  void SetCombination(bool runtime, uint64_t ordinal, Indexes& indexes) const;

  // Returns point number `ordinal`, which must be below size().
  Indexes At(uint64_t ordinal) const;
};

// Holds a variant in compact form. A point has meaning only within its Space.
struct Point {
  uint32_t algorithm = 0;
  Indexes indexes;

  auto operator<=>(const Point&) const = default;
};

// A space is the union of some algorithms' ranges. It is immutable, and never materialised.
class Space {
 public:
  // Both constructors throw bad input for a space that is empty, malformed or has over 2^62 points.
  explicit Space(std::vector<Algorithm> algorithms);
  explicit Space(const v1::Space& message);

  const std::vector<Algorithm>& algorithms() const { return algorithms_; }
  uint64_t size() const;

  // Returns false for a point that its algorithm's list leaves out. Does not check index bounds.
  bool Contains(const Point& point) const;

  v1::Variant ToVariant(const Point& point) const;

  // Returns the point with the variant's algorithm and values, or nullopt if the space lacks it.
  std::optional<Point> Find(const v1::Variant& variant) const;

  v1::Space ToProto() const;

 private:
  std::vector<Algorithm> algorithms_;
};

// Returns a variant's integer parameter. Throws bad input if it is missing or not an integer.
int IntParam(const v1::Variant& variant, const std::string& name);

// Returns whether the parameter is declared a float, or has a value with a fraction.
bool IsReal(const v1::Parameter& parameter);

}  // namespace warpsweep
