#pragma once

#include "kernels/shared/device/ranks.cuh"

namespace warpsweep::declared {

// The output is right if it holds every key that is better than its own worst, and the input has
// enough keys that tie with the worst for the rest.
struct Tally {
  Count worst;
  Count ties_in;
  Count ties_out;
};

__device__ Tally tally;

template <typename Data>
__device__ bool ClearsTheTally(const Data& /*d*/, Count i, Count& /*balance*/) {
  if (i == 0) tally = {};
  return true;
}

template <typename Data>
__device__ bool FindsTheWorst(const Data& d, Count i, Count& /*balance*/) {
  const Count rank = Rank(d, d.keys_out[i]);
  if (rank > tally.worst) atomicMax(&tally.worst, rank);
  return true;
}

template <bool Pairs, typename Data>
__device__ bool AccountsForTheBetter(const Data& d, Count i, Count& balance) {
  if (i >= d.count) return true;
  const Count rank = Rank(d, d.keys_in[i]);
  if (rank < tally.worst) balance += InputDigest<Pairs>(d, i);
  // Most keys may tie, and counting them all would be slow.
  if (rank == tally.worst && *static_cast<volatile Count*>(&tally.ties_in) < d.k)
    atomicAdd(&tally.ties_in, Count{1});
  if (i >= d.k) return true;
  if (Rank(d, d.keys_out[i]) < tally.worst) {
    balance -= OutputDigest<Pairs>(d, i);
  } else {
    atomicAdd(&tally.ties_out, Count{1});
  }
  return true;
}

template <typename Data>
__device__ bool HasEnoughTies(const Data& d, Count i, Count& /*balance*/) {
  return Rank(d, d.keys_out[i]) != tally.worst || tally.ties_out <= tally.ties_in;
}

}  // namespace warpsweep::declared
