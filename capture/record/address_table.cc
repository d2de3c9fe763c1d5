#include "capture/record/address_table.h"

#include <algorithm>
#include <cstring>

namespace warpsweep::capture {
namespace {

// Below this region, any small number beside a pointer would count as a near miss.
constexpr uint64_t kFirstHighRegion = 4096;
constexpr uint64_t kNearRegions = 64;

}  // namespace

void AddressTable::Add(Allocation allocation) {
  const uint64_t first = allocation.address >> 32;
  const uint64_t margin = first >= kFirstHighRegion ? kNearRegions : 0;
  const uint64_t last = ((allocation.address + allocation.bytes) >> 32) + margin;
  for (uint64_t region = first - margin; region <= std::min(last, kRegions - 1); ++region)
    near_.set(region);
  near_.reset(0);
  allocations_[allocation.address] = std::move(allocation);
}

const AddressTable::Allocation* AddressTable::Find(uint64_t address) const {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  const Allocation& allocation = std::prev(after)->second;
  return address - allocation.address <= allocation.bytes ? &allocation : nullptr;
}

void AddressTable::Scan(std::span<const std::byte> piece, Sightings& sightings) const {
  uint64_t word = 0;
  for (size_t at = 0; at + sizeof word <= piece.size(); at += sizeof word) {
    std::memcpy(&word, &piece[at], sizeof word);
    if (word >> 32 >= kRegions || !near_[word >> 32]) continue;
    if (const Allocation* target = Find(word)) {
      sightings.targets.insert(target->address);
      ++sightings.hits;
    } else if (word >> 32 >= kFirstHighRegion) {
      ++sightings.near_misses;
    }
  }
}

}  // namespace warpsweep::capture
