#pragma once

#include <numeric>

// The tests hold the reference to this sequential solution.
template <typename Data>
void Solve(const Data& d) {
  d.out[0] = std::accumulate(d.in, d.in + d.count, 0.0);
}
