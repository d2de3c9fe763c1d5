#pragma once

#include <algorithm>

// The tests hold the reference to this sequential solution.
template <typename Data>
void Solve(const Data& d) {
  d.out[0] = d.op == kMinimum   ? *std::min_element(d.in, d.in + d.count)
             : d.op == kMaximum ? *std::max_element(d.in, d.in + d.count)
                                : d.in[0];
  for (Count i = 1; d.op == kSum && i < d.count; ++i) d.out[0] += d.in[i];
}
