#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "core/random.h"
#include "core/space/space.h"

namespace warpsweep {

// Holds the hashes that tell when two points are the same variant or the same kernel.
struct Identity {
  uint64_t policy = 0;  // Points with the same effective policy are one variant.
  uint64_t kernel = 0;  // Points that differ only in run-time parameters share a compiled kernel.
};

// Combines a space with the rules that say which of its points are legal and which are equal.
class Domain {
 public:
  // Returns nullopt for an illegal point. Run-time parameters have no bearing on legality.
  using Rules = std::function<std::optional<Identity>(const Space&, const Point&)>;

  // Groups compile-time parameters that the rules tie to each other, and lists every combination of
  // their indexes that the rules allow.
  struct Factor {
    std::vector<uint32_t> parameters;
    std::vector<uint32_t> allowed;  // The combinations follow each other without a gap.

    size_t size() const { return allowed.size() / parameters.size(); }
    void Set(size_t combination, Indexes& indexes) const;
  };

  // Describes the legal points of a space with one algorithm, so that even rare legal points can be
  // found without trying the others. All legal points must differ in policy.
  struct Guide {
    std::vector<Factor> factors;
    // Set if some parameters have too many combinations for a factor. Looks for a random legal
    // point with bounded effort, and returns nullopt if it finds none.
    std::function<std::optional<Indexes>(Random&)> search;
  };

  // Without rules, every point is legal and different from every other.
  explicit Domain(Space space, Rules rules = {}, std::optional<Guide> guide = {});

  const Space& space() const { return space_; }

  // Returns nullopt if the point is illegal or not listed. With rules, a call costs some
  // microseconds. Obeys an InterruptScope, so every loop over points can be interrupted.
  std::optional<Identity> Identify(const Point& point) const;

  // An algorithm's candidates are its listed points, or else the combinations of its compile-time
  // values that the factors allow, with the first run-time values. Every legal kernel is among
  // them.
  uint64_t CountCandidates(uint32_t algorithm) const;
  Indexes Candidate(uint32_t algorithm, uint64_t ordinal) const;

  bool guided() const { return guide_.has_value(); }

  // Returns whether legal candidates may be too rare to find by trying. Search may be called only
  // if this is true.
  bool searches() const { return guide_ && guide_->search; }
  std::optional<Indexes> Search(Random& random) const { return guide_.value().search(random); }

  // After a change to `parameter`, moves the parameters of its factor to a nearby allowed
  // combination. Does nothing for a parameter outside the factors.
  void Repair(size_t parameter, Indexes& indexes, Random& random) const;

  // Counts the legal points, and may stop at `enough`. Returns nullopt if counting would be slow.
  std::optional<uint64_t> CountValid(uint64_t enough = UINT64_MAX) const;
  // Counts the different variants among the legal points. Returns nullopt if that would be slow.
  std::optional<uint64_t> CountDistinct() const;

 private:
  Space space_;
  Rules rules_;
  std::optional<Guide> guide_;
  // With a guide, this lists the compile-time parameters that are in no factor.
  std::vector<uint32_t> loose_;
};

}  // namespace warpsweep
