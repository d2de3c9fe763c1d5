#include "spec/data/encoding.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "spec/limits.h"

namespace warpsweep::spec {
namespace {

static_assert(std::endian::native == std::endian::little);

// Rounds to the nearest float of 8 or 16 bits, ties to even. As in CUDA's own conversions, a number
// that is too large becomes an infinity of 16 bits, or the largest finite number of 8.
uint16_t ToShortFloat(double number, const TypeInfo& type) {
  const int mantissa_bits = type.mantissa_bits;
  const int sign_bit = 8 * static_cast<int>(type.bytes) - 1;
  const int bias = (1 << (sign_bit - 1 - mantissa_bits)) - 1;
  const uint64_t nan = (uint64_t{1} << sign_bit) - 1;
  const uint64_t infinity = nan >> mantissa_bits << mantissa_bits;
  // e4m3 has no infinity, and uses its bits for numbers.
  const uint64_t top = type.bytes == 2 ? infinity : (mantissa_bits == 3 ? nan : infinity) - 1;
  if (std::isnan(number)) return static_cast<uint16_t>(nan);
  const auto bits = std::bit_cast<uint64_t>(number);
  const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023 + bias;
  const int dropped = std::min(52 - mantissa_bits + std::max(0, 1 - exponent), 60);
  const uint64_t significand = (bits & ((uint64_t{1} << 52) - 1)) | uint64_t{1} << 52;
  const uint64_t half = (uint64_t{1} << (dropped - 1)) - 1 + (significand >> dropped & 1);
  // The leading 1, and any carry from rounding, adds to the exponent.
  const uint64_t magnitude = (static_cast<uint64_t>(std::max(exponent - 1, 0)) << mantissa_bits) +
                             ((significand + half) >> dropped);
  return static_cast<uint16_t>(bits >> 63 << sign_bit | std::min(magnitude, top));
}

template <typename Number, typename Convert>
void Write(const Number* numbers, size_t count, std::byte* out, const Convert& convert) {
  for (size_t i = 0; i < count; ++i) {
    const auto element = convert(numbers[i]);
    std::memcpy(out + i * sizeof element, &element, sizeof element);
  }
}

bool Fits(const TypeInfo& type, int64_t x) { return x >= type.min && x <= type.max; }

bool Fits(const TypeInfo& type, double x) {
  return x >= -0x1p63 && x < 0x1p63 && Fits(type, static_cast<int64_t>(x));
}

template <typename Number>
void StoreAny(const TypeInfo& type, const Number* numbers, size_t count, std::byte* out) {
  const auto write = [&](const auto& convert) { Write(numbers, count, out, convert); };
  if (type.floating()) {
    if (type.bytes == 8) return write([](Number x) { return static_cast<double>(x); });
    if (type.bytes == 4) return write([](Number x) { return static_cast<float>(x); });
    const auto round = [&](Number x) { return ToShortFloat(static_cast<double>(x), type); };
    if (type.bytes == 2) return write(round);
    return write([&](Number x) { return static_cast<uint8_t>(round(x)); });
  }
  const auto whole = [type](Number x) {
    if (!Fits(type, x)) {
      throw BadInput("{} does not fit {}; keep it from {} to {}, or use a wider type", x, type.name,
                     type.min, type.max);
    }
    return static_cast<int64_t>(x);
  };
  if (type.bytes == 1) return write([&](Number x) { return static_cast<uint8_t>(whole(x)); });
  if (type.bytes == 2) return write([&](Number x) { return static_cast<uint16_t>(whole(x)); });
  if (type.bytes == 4) return write([&](Number x) { return static_cast<uint32_t>(whole(x)); });
  write(whole);
}

}  // namespace

void Store(const TypeInfo& type, const int64_t* numbers, size_t count, std::byte* out) {
  StoreAny(type, numbers, count, out);
}

void Store(const TypeInfo& type, const double* numbers, size_t count, std::byte* out) {
  StoreAny(type, numbers, count, out);
}

std::string Encode(const TypeInfo& type, const Object& number) {
  std::string bytes(type.bytes, '\0');
  auto* out = reinterpret_cast<std::byte*>(bytes.data());
  if (type.floating()) {
    const double real = number.AsFloat();
    Store(type, &real, 1, out);
  } else {
    const int64_t whole = number.AsWhole();
    Store(type, &whole, 1, out);
  }
  return bytes;
}

}  // namespace warpsweep::spec
