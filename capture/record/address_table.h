#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>

namespace warpsweep::capture {

// Holds a program's allocations, and finds pointers to them in its data.
class AddressTable {
 public:
  struct Allocation {
    uint64_t address = 0;
    uint64_t bytes = 0;
    std::string foreign;  // Names the kind of memory, if it cannot be captured.
  };

  // Adds up what the pieces of one allocation hold.
  struct Sightings {
    std::set<uint64_t> targets;  // These are the addresses of allocations.
    uint64_t hits = 0;
    uint64_t near_misses = 0;

    // Two indexes side by side can spell an address, but then far more come close and miss.
    bool AreAddresses() const { return hits > near_misses; }
  };

  // Whether a word lies where a system puts allocations at all.
  static bool MayBeAddress(uint64_t word) { return word >> 32 != 0 && word >> 32 < kRegions; }

  void Add(Allocation allocation);

  // Returns the allocation that an address lies in or just after, or null.
  const Allocation* Find(uint64_t address) const;

  // `piece` must start at a multiple of 8 bytes.
  void Scan(std::span<const std::byte> piece, Sightings& sightings) const;

 private:
  static constexpr size_t kRegions = size_t{1} << 17;  // Each region has 4 GiB.

  std::map<uint64_t, Allocation> allocations_;
  std::bitset<kRegions> near_;  // Says which regions are worth a closer look.
};

}  // namespace warpsweep::capture
