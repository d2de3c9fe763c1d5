#pragma once

// The selectors of a quick family build on this. CUB's kernels must be included first.
namespace warpsweep {

// A selector with this argument leaves the field as CUB's default has it.
enum Keep { kKeep };

template <typename Field>
__host__ __device__ constexpr void Set(Field& /*field*/, Keep /*value*/) {}

template <typename Field, typename Value>
__host__ __device__ constexpr void Set(Field& field, Value value) {
  field = value;
}

// Marks a variant that is screened without the kernels that it can spare.
template <typename Selector>
struct Lean : Selector {};

// The host reads the policy from here, so that it launches exactly what was compiled.
template <typename Selector>
__device__ auto policy = cub::detail::current_policy<Selector>();

}  // namespace warpsweep
