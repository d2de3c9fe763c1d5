#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "spec/program.h"

namespace warpsweep::spec {

// Moves the pointers in captured data from where the program had its buffers to where they are now.
class Relocation {
 public:
  Relocation() = default;

  // `places` holds each buffer's present address.
  Relocation(const std::vector<Buffer>& buffers, const std::vector<uint64_t>& places);

  // Changes each 8 bytes that point into a buffer, or just past its end. `data` must start at a
  // multiple of 8 bytes within its buffer.
  void Apply(std::span<std::byte> data) const;

 private:
  struct Move {
    uint64_t from;
    uint64_t bytes;
    uint64_t to;
  };

  std::vector<Move> moves_;  // They are sorted by `from`.
};

}  // namespace warpsweep::spec
