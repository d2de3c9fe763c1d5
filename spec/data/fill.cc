#include "spec/data/fill.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

#include "core/hash.h"
#include "spec/expression/batch.h"

namespace warpsweep::spec {
namespace {

constexpr int kQuantileBits = 14;

// Returns evenly spaced quantiles of the normal distribution. They lie on a grid far coarser than
// the differences between maths libraries, so every machine has the same table.
std::vector<double> MakeQuantiles() {
  std::vector<double> quantiles((size_t{1} << kQuantileBits) + 1);
  for (size_t i = 0; i < quantiles.size(); ++i) {
    const double share = (static_cast<double>(i) + 0.5) / static_cast<double>(quantiles.size());
    for (int halvings = 0; halvings <= 20; ++halvings) {
      const bool below = std::erfc(-quantiles[i] / std::numbers::sqrt2) / 2 < share;
      quantiles[i] += std::ldexp(below ? 4 : -4, -halvings);
    }
  }
  return quantiles;
}

// Each method writes the `count` elements from `first`, at most a batch of them.
class Generator {
 public:
  explicit Generator(const Fill& fill)
      : fill_(fill), type_(Describe(fill.type)), key_(Mix(fill.seed)), slots_(fill.slots) {}

  void Uniform(uint64_t first, size_t count, std::byte* out) {
    if (type_.floating()) return UniformReals(first, count, out);
    const bool bounded = !fill_.arguments.empty();
    const auto low = static_cast<uint64_t>(bounded ? fill_.arguments[0].AsWhole() : type_.min);
    const uint64_t high = bounded ? fill_.arguments[1].AsWhole() : type_.max + uint64_t{1};
    const bool all_bits = !bounded && type_.bytes == 8;
    for (size_t i = 0; i < count; ++i) {
      const uint64_t bits = Bits(first + i);
      const auto scaled =
          static_cast<uint64_t>(static_cast<__uint128_t>(bits) * (high - low) >> 64);
      column_.ints[i] = static_cast<int64_t>(all_bits ? bits : low + scaled);
    }
    Store(all_bits ? Describe(v1::ELEMENT_TYPE_I64) : type_, column_.ints.data(), count, out);
  }

  void Normal(uint64_t first, size_t count, std::byte* out) {
    static const std::vector<double> kQuantiles = MakeQuantiles();
    const double mean = fill_.arguments[0].AsFloat();
    const double deviation = fill_.arguments[1].AsFloat();
    for (size_t i = 0; i < count; ++i) {
      const uint64_t bits = Bits(first + i);
      const double* knot = &kQuantiles[bits >> (64 - kQuantileBits)];
      const double within = static_cast<uint32_t>(bits) * 0x1p-32;
      column_.floats[i] = mean + deviation * (knot[0] + (knot[1] - knot[0]) * within);
    }
    Store(type_, column_.floats.data(), count, out);
  }

  void Computed(uint64_t first, size_t count, std::byte* out) {
    const Expression& expression = fill_.expression.value();
    if (EvaluateBatch(expression, slots_, static_cast<int64_t>(first), column_)) {
      return column_.real ? Store(type_, column_.floats.data(), count, out)
                          : Store(type_, column_.ints.data(), count, out);
    }
    for (size_t i = 0; i < count; ++i) {
      slots_.back() = Object::Int(static_cast<int64_t>(first + i));
      Budget budget(kMaxInnerSteps);
      const Object value = EvaluateTerm(expression.root(), slots_, budget);
      if (value.IsInt()) {
        const int64_t whole = value.AsInt();
        Store(type_, &whole, 1, out + i * type_.bytes);
      } else {
        const double real = value.AsFloat();
        Store(type_, &real, 1, out + i * type_.bytes);
      }
    }
  }

 private:
  uint64_t Bits(uint64_t index) const { return Mix(key_ + index * 0x9e3779b97f4a7c15); }

  void UniformReals(uint64_t first, size_t count, std::byte* out) {
    const double low = fill_.arguments[0].AsFloat();
    const double high = fill_.arguments[1].AsFloat();
    // The values stop one unit in the last place short, so that rounding to the type cannot reach
    // `high`.
    const double top = std::max(low, high - std::ldexp(std::abs(high), -type_.mantissa_bits));
    for (size_t i = 0; i < count; ++i) {
      const auto steps = static_cast<double>(static_cast<int64_t>(Bits(first + i) >> 11));
      column_.floats[i] = std::min(top, low + (high - low) * (steps * 0x1p-53));
    }
    Store(type_, column_.floats.data(), count, out);
  }

  const Fill& fill_;
  const TypeInfo& type_;
  uint64_t key_;
  std::vector<Object> slots_;
  Column column_{};
};

void Repeat(const std::string& element, std::span<std::byte> out) {
  std::memcpy(out.data(), element.data(), element.size());
  // The copied part doubles up to a size that stays in the cache.
  for (size_t done = element.size(); done < out.size();) {
    const size_t bytes = std::min({done, out.size() - done, size_t{1} << 16});
    std::memcpy(out.data() + done, out.data(), bytes);
    done += bytes;
  }
}

}  // namespace

void Generate(const Fill& fill, uint64_t first, std::span<std::byte> out) {
  const size_t bytes = Describe(fill.type).bytes;
  const size_t count = out.size() / bytes;
  if (count == 0) return;
  if (fill.kind == Fill::Kind::kConstant) return Repeat(fill.element, out);
  const auto method = fill.kind == Fill::Kind::kUniform  ? &Generator::Uniform
                      : fill.kind == Fill::Kind::kNormal ? &Generator::Normal
                                                         : &Generator::Computed;
  Generator generator(fill);
  At(fill.where, [&] {
    for (size_t done = 0; done < count; done += kBatch) {
      (generator.*method)(first + done, std::min(kBatch, count - done), &out[done * bytes]);
    }
  });
}

}  // namespace warpsweep::spec
