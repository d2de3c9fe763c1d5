#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/space/space.h"

namespace warpsweep {

// Finds parameters that make no difference, from pairs of variants that differ in one parameter.
class InertParameters {
 public:
  // `algorithm` must outlive this object.
  explicit InertParameters(const Algorithm& algorithm)
      : algorithm_(algorithm), evidence_(algorithm.parameters.size()) {}

  // `behaviour` is equal for variants with the same machine code and launches.
  void Add(Indexes indexes, uint64_t behaviour);

  // Returns the parameters that never changed the behaviour, over several pairs. With
  // `whole_space`, one pair is enough.
  std::vector<std::string> Names(bool whole_space) const;

 private:
  struct Evidence {
    bool matters = false;
    uint64_t equal_pairs = 0;
    // The key hashes the other parameters' values.
    std::unordered_map<uint64_t, uint64_t> behaviours;
  };

  const Algorithm& algorithm_;
  std::vector<Evidence> evidence_;
};

}  // namespace warpsweep
