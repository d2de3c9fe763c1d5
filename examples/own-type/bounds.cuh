// The least, the greatest and the sum of some numbers, in one pass.
//
//   warpsweep tune reduce --source examples/own-type/bounds.cuh --set bytes=24

struct Item {
  long long least;
  long long greatest;
  long long sum;
};

// Associative and commutative, as a reduce needs.
struct Op {
  __device__ Item operator()(Item a, Item b) const {
    return {min(a.least, b.least), max(a.greatest, b.greatest), a.sum + b.sum};
  }
};

__device__ inline Item Identity() { return {1LL << 62, -(1LL << 62), 0}; }

__device__ inline Item Generate(unsigned long long bits) {
  const auto number = static_cast<long long>(bits >> 40);
  return {number, number, number};
}

__device__ inline bool operator==(Item got, Item expected) {
  return got.least == expected.least && got.greatest == expected.greatest &&
         got.sum == expected.sum;
}
