#include "spec/data/relocation.h"

#include <algorithm>
#include <cstring>

namespace warpsweep::spec {

Relocation::Relocation(const std::vector<Buffer>& buffers, const std::vector<uint64_t>& places) {
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].address != 0)
      moves_.push_back({buffers[i].address, buffers[i].bytes, places[i]});
  }
  std::ranges::sort(moves_, {}, &Move::from);
}

void Relocation::Apply(std::span<std::byte> data) const {
  for (uint64_t word = 0; data.size() >= sizeof word; data = data.subspan(sizeof word)) {
    std::memcpy(&word, data.data(), sizeof word);
    const auto after = std::ranges::upper_bound(moves_, word, {}, &Move::from);
    if (after == moves_.begin()) continue;
    const Move& move = *std::prev(after);
    if (word - move.from > move.bytes) continue;
    word += move.to - move.from;
    std::memcpy(data.data(), &word, sizeof word);
  }
}

}  // namespace warpsweep::spec
