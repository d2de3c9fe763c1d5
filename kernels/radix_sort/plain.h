#pragma once

#include <algorithm>
#include <vector>

// The tests hold the reference to this sequential solution.
template <typename Data>
void Solve(const Data& d) {
  std::vector<Count> order(d.count);
  for (Count i = 0; i < d.count; ++i) order[i] = i;
  std::stable_sort(order.begin(), order.end(), [&](Count a, Count b) {
    return d.descending != 0 ? d.keys_in[b] < d.keys_in[a] : d.keys_in[a] < d.keys_in[b];
  });
  for (Count i = 0; i < d.keys_out_size; ++i) {
    d.keys_out[i] = d.keys_in[order[i]];
    if constexpr (requires { d.values_out; }) d.values_out[i] = d.values_in[order[i]];
  }
}
