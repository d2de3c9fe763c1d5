#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpsweep {

// In lower-case hexadecimal.
std::string Sha256(std::string_view bytes);

// Quick, and the same on every platform, but not for names that are stored.
uint64_t Hash64(std::string_view bytes);

// SplitMix64's finaliser: a bijection that spreads every bit.
constexpr uint64_t Mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

constexpr uint64_t Mix(uint64_t a, uint64_t b) { return Mix(Mix(a + 0x9e3779b97f4a7c15) ^ b); }

}  // namespace warpsweep
