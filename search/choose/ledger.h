#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>

#include "core/space/domain.h"

namespace warpsweep {

// Remembers which variants and kernels a search has taken, so that none is measured twice.
class Ledger {
 public:
  enum class Kernel : uint8_t {
    kNew,
    kPending,  // The kernel is proposed, but has no result yet.
    kWorks,
    kBroken,  // The kernel's first result was a failure, so its other run-time values are skipped.
  };

  bool Taken(const Identity& identity) const { return policies_.contains(identity.policy); }

  Kernel State(const Identity& identity) const;

  // Marks the variant as taken. Returns false if it was taken already.
  bool Take(const Identity& identity);

  // Records a result, and marks the variant as taken.
  void Record(const Identity& identity, bool worked);

 private:
  std::unordered_set<uint64_t> policies_;
  std::unordered_map<uint64_t, Kernel> kernels_;
};

}  // namespace warpsweep
