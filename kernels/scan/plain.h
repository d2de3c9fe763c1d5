#pragma once

#include <numeric>

// The tests hold the reference to this sequential solution.
template <typename Data>
void Solve(const Data& d) {
  if (d.inclusive != 0) {
    std::inclusive_scan(d.in, d.in + d.count, d.out);
  } else {
    std::exclusive_scan(d.in, d.in + d.count, d.out, item{0});
  }
}
