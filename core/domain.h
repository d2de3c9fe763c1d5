#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "core/space.h"

namespace warpsweep {

// What makes two points the same.
struct Identity {
  uint64_t policy = 0;  // Points with the same effective policy are one variant.
  uint64_t kernel = 0;  // Points that differ only in run-time parameters share a compiled kernel.
};

// A space, with the rules that say which of its points are legal and which are equal.
class Domain {
 public:
  // Gives nothing for an illegal point. Run-time parameters have no bearing on legality.
  using Rules = std::function<std::optional<Identity>(const Space&, const Point&)>;

  // Without rules, every point is legal and different from every other.
  explicit Domain(Space space, Rules rules = {})
      : space_(std::move(space)), rules_(std::move(rules)) {}

  const Space& space() const { return space_; }

  // Nothing if the point is illegal or not listed. With rules, this costs some microseconds.
  std::optional<Identity> Identify(const Point& point) const;

  // The legal points, and the different variants among them. Nothing where counting is slow.
  // The first stops counting once it has `enough`.
  std::optional<uint64_t> CountValid(uint64_t enough = UINT64_MAX) const;
  std::optional<uint64_t> CountDistinct() const;

 private:
  Space space_;
  Rules rules_;
};

}  // namespace warpsweep
