// A linear recurrence, x[i] = a[i] * x[i - 1] + b[i] modulo 2^32, as a scan of affine maps.
//
//   warpsweep tune scan --source examples/own-type/affine.cuh --set bytes=8

struct alignas(8) Item {
  unsigned a;
  unsigned b;
};

// Associative, which is all that a scan needs.
struct Op {
  __host__ __device__ Item operator()(Item first, Item then) const {
    return {then.a * first.a, then.a * first.b + then.b};
  }
};

__device__ inline Item Identity() { return {1, 0}; }

// An input item, from 64 random bits. An odd factor keeps every earlier item's effect alive.
__device__ inline Item Generate(unsigned long long bits) {
  return {static_cast<unsigned>(bits) | 1U, static_cast<unsigned>(bits >> 32)};
}

// Whether an output is the expected one.
__device__ inline bool operator==(Item got, Item expected) {
  return got.a == expected.a && got.b == expected.b;
}
