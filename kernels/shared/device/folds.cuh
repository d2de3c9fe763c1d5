#pragma once

#include "kernels/shared/device/layout.h"
#include "kernels/shared/device/reference.cuh"

// Makes the inputs of a reduce or a scan, and checks their outputs with plain loops. Every fold of
// the inputs is exact, so no tolerance can hide a dropped tile.
namespace warpsweep::declared {

// The small checks put a lone extreme last, first and within the input.
__device__ inline Count NeedleIn(Count count) {
  return count % 2 == 0 ? count / 3 : count % 4 == 3 ? count - 1 : 0;
}

// A rule gives the identity, the inputs and the operator. This one is for the built-in types. With
// `Prefixes`, the sum of every run of inputs must be exact, and otherwise only their total.
template <typename Item, Count Op, bool Prefixes>
struct BuiltIn {
  __device__ static Item Identity() {
    return Op == kSum ? FromDouble<Item>(0) : Bound(Op == kMinimum);
  }

  __device__ static Item Make(Count count, Count i) {
    const Count bits = Scramble(i);
    if constexpr (Op != kSum) {
      const Item needle = Bound(Op == kMaximum);
      if (i == NeedleIn(count)) return needle;
      if constexpr (IsFloating<Item>())
        return FromDouble<Item>(static_cast<double>(bits >> 54) - 512);
      return static_cast<Item>(bits) == needle ? FromDouble<Item>(1) : static_cast<Item>(bits);
    } else if constexpr (IsFloating<Item>()) {
      return FromDouble<Item>(WholeTerm(count, i, bits));
    } else {
      return static_cast<Item>(bits);
    }
  }

  __device__ static Item Join(Item a, Item b) {
    if constexpr (Op != kSum) {
      return (a < b) == (Op == kMaximum) ? b : a;
    } else if constexpr (IsFloating<Item>()) {
      return FromDouble<Item>(ToDouble(a) + ToDouble(b));
    } else {
      return static_cast<Item>(static_cast<Count>(a) + static_cast<Count>(b));
    }
  }

 private:
  // Returns a number that is greater, or less, than every usual input.
  __device__ static Item Bound(bool greater) {
    if constexpr (IsFloating<Item>()) {
      return FromDouble<Item>(greater ? 1000 : -1000);
    } else {
      const bool is_signed = static_cast<Item>(-1) < Item{1};
      const Count most = ~Count{0} >> (64 - 8 * sizeof(Item) + (is_signed ? 1 : 0));
      return static_cast<Item>(greater ? most : most + 1);
    }
  }

  __device__ static double WholeTerm(Count count, Count i, Count bits) {
    const double sign = (bits >> 63) != 0 ? 1 : -1;
    // A sum of 2^35 of these is nine deviations short of 2^24.
    if (sizeof(Item) > 2) return sign * static_cast<double>((bits & 15) + 1);
    // Two bytes hold whole numbers only up to 256. Steps between three levels keep every run's sum
    // small. A total is summed in any order, so it gets only about a thousand items that are not 0.
    if (Prefixes) return static_cast<double>(Scramble(i + 1) % 3) - static_cast<double>(bits % 3);
    return i == NeedleIn(count) || Scramble(bits) % count < 1000 ? sign : 0;
  }
};

// This is the rule for a user's own type and operator.
template <typename Item, typename Op, auto Start, auto Generate>
struct Own {
  __device__ static Item Identity() { return Start(); }
  __device__ static Item Make(Count /*count*/, Count i) { return Generate(Scramble(i)); }
  __device__ static Item Join(Item a, Item b) { return Op()(a, b); }
};

template <typename Rule, typename Accumulator>
__global__ void Describe(Layout* layout) {
  const auto identity = Rule::Identity();
  layout->item_bytes = sizeof identity;
  layout->item_alignment = alignof(decltype(Rule::Identity()));
  layout->accumulator_bytes = sizeof(Accumulator);
  memcpy(layout->identity.bytes, &identity, sizeof identity);
}

template <typename Rule, typename Data>
__device__ auto Term(const Data& d, Count i) {
  return Rule::Make(d.count, i);
}

// Folds one of the equal parts of the input, so that a single thread can then fold the whole.
template <typename Rule, typename Data>
__device__ auto FoldOfPart(const Data& d, Count part) {
  const Count end = (part + 1) * d.count / d.parts_size;
  auto fold = Rule::Identity();
  for (Count i = part * d.count / d.parts_size; i < end; ++i)
    fold = Rule::Join(fold, Rule::Make(d.count, i));
  return fold;
}

template <typename Rule, typename Data>
__device__ bool IsFoldOfAll(const Data& d, Count /*i*/, Count& /*balance*/) {
  auto fold = Rule::Identity();
  for (Count part = 0; part < d.parts_size; ++part) fold = Rule::Join(fold, d.parts[part]);
  return d.out[0] == fold;
}

}  // namespace warpsweep::declared
