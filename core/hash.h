#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace warpsweep {

// In lower-case hexadecimal.
std::string Sha256(std::string_view bytes);

// The same, of bytes that come in pieces.
class Sha256Stream {
 public:
  Sha256Stream();
  void Add(std::string_view bytes);
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

// Whether a text is one that Sha256 could give, and so is safe as a file's name.
bool IsSha256(std::string_view text);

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
