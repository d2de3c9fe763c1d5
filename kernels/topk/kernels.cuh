#pragma once

#include "kernels/topk/cub_kernels.cuh"
#include "kernels/topk/shared.h"

namespace warpsweep {

namespace cub_topk = cub::detail::topk;

template <typename Selector, typename Key, typename Offset, cub_topk::select Order>
struct Parts {
  static constexpr cub_topk::topk_policy kPolicy = cub::detail::current_policy<Selector>();
  using Counter = cub_topk::Counter<Key, Offset, Offset>;
  using Extract = cub_topk::extract_bin_op_t<Key, Order, kPolicy.bits_per_pass,
                                             cub::detail::identity_decomposer_t>;
  using Identify = cub_topk::identify_candidates_op_t<Key, Order, kPolicy.bits_per_pass,
                                                      cub::detail::identity_decomposer_t>;

  static_assert(sizeof(Extract) == sizeof(declared::topk::ExtractBin));
  static_assert(sizeof(Identify) == sizeof(declared::topk::IdentifyCandidates));
};

// The host reads this, so that it launches exactly what was compiled.
template <typename P>
__device__ declared::topk::Shape shape = {P::kPolicy.threads_per_block, P::kPolicy.items_per_thread,
                                          P::kPolicy.bits_per_pass, sizeof(typename P::Counter),
                                          offsetof(typename P::Counter, kth_key_bits)};

}  // namespace warpsweep
