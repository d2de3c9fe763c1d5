#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/value.h"
#include "warpsweep/v1/types.pb.h"

namespace warpsweep {

// The name of a kernel's default configuration.
inline constexpr const char* kBase = "base";

struct Parameter {
  std::string name;
  std::vector<Value> values;  // Sorted and distinct.
  bool runtime = false;       // One compiled kernel serves all its values while searching.
};

// One index into each parameter's values.
using Indexes = std::vector<uint32_t>;

// One way to implement a kernel, with parameters of its own.
struct Algorithm {
  std::string name;  // Empty where a kernel has only one.
  std::vector<Parameter> parameters;
  std::vector<Indexes> listed;  // If not empty, the only points that exist. Space sorts them.

  // The number of points: those listed, or else every combination.
  uint64_t size() const;

  // The number of combinations of the run-time parameters, or of the compile-time ones.
  uint64_t Combinations(bool runtime) const;

  // Sets the indexes of those parameters to their combination number `ordinal`.
  void SetCombination(bool runtime, uint64_t ordinal, Indexes& indexes) const;

  // The `ordinal`th point, for an ordinal below size().
  Indexes At(uint64_t ordinal) const;
};

// A variant in compact form. It has meaning only within its Space.
struct Point {
  uint32_t algorithm = 0;
  Indexes indexes;

  auto operator<=>(const Point&) const = default;
};

// The union of some algorithms' ranges. It is immutable, and never materialised.
class Space {
 public:
  // Both refuse a space that is empty, malformed or has over 2^62 points.
  explicit Space(std::vector<Algorithm> algorithms);
  explicit Space(const v1::Space& message);

  const std::vector<Algorithm>& algorithms() const { return algorithms_; }
  uint64_t size() const;

  // False for a point that its algorithm's list leaves out.
  bool Contains(const Point& point) const;

  v1::Variant ToVariant(const Point& point) const;

  // The point that has a variant's algorithm and values, if this space holds it.
  std::optional<Point> Find(const v1::Variant& variant) const;

  v1::Space ToProto() const;

 private:
  std::vector<Algorithm> algorithms_;
};

// A whole-numbered parameter of a variant. Throws if it has none of that name.
int IntParam(const v1::Variant& variant, const std::string& name);

// Whether it is declared a float, or has a value with a fraction.
bool IsReal(const v1::Parameter& parameter);

}  // namespace warpsweep
