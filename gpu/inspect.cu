#include <cuda_fp16.h>

#include <algorithm>

#include "gpu/check.h"
#include "gpu/inspect.h"
#include "gpu/resources.h"

namespace warpsweep::gpu {
namespace {

using Word = unsigned long long;  // As atomics take it.

constexpr unsigned kThreads = 256;

unsigned Blocks(uint64_t items) {
  return static_cast<unsigned>(std::min<uint64_t>(items / kThreads + 1, 4096));
}

__device__ Word First() { return Word{blockIdx.x} * kThreads + threadIdx.x; }
__device__ Word Stride() { return Word{gridDim.x} * kThreads; }

__device__ Word Hash(Word word, Word place) {
  word = (word + place * 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9;
  return word ^ (word >> 29);
}

template <typename Join>
__device__ Word OverWarp(Word value, Join join) {
  for (int gap = 16; gap > 0; gap /= 2) value = join(value, __shfl_xor_sync(~0U, value, gap));
  return value;
}

__device__ void AddFromWarp(Word part, uint64_t* total) {
  part = OverWarp(part, [](Word a, Word b) { return a + b; });
  if (threadIdx.x % 32 == 0 && part != 0) atomicAdd(reinterpret_cast<Word*>(total), part);
}

__global__ void Checksum(const std::byte* data, Word pairs, Word bytes, uint64_t* sum) {
  Word own = 0;
  for (Word i = First(); i < pairs; i += Stride()) {
    const ulonglong2 pair = reinterpret_cast<const ulonglong2*>(data)[i];
    own += Hash(pair.x, 2 * i) + Hash(pair.y, 2 * i + 1);
  }
  for (Word i = 16 * pairs + First(); i < bytes; i += Stride())
    own += Hash(static_cast<Word>(data[i]), i);
  AddFromWarp(own, sum);
}

__device__ Word Bits(const std::byte* data, size_t bytes, Word i) {
  if (bytes == 4) return reinterpret_cast<const uint32_t*>(data)[i];
  if (bytes == 8) return reinterpret_cast<const Word*>(data)[i];
  return bytes == 2 ? reinterpret_cast<const uint16_t*>(data)[i] : static_cast<Word>(data[i]);
}

__device__ long long Signed(Word bits, size_t bytes) {
  const size_t spare = 64 - 8 * bytes;
  return static_cast<long long>(bits << spare) >> spare;
}

__device__ double Number(const Arrays& a, Word bits) {
  if (a.kind == Arrays::Kind::kSigned) return static_cast<double>(Signed(bits, a.bytes));
  if (a.kind == Arrays::Kind::kUnsigned) return static_cast<double>(bits);
  if (a.kind == Arrays::Kind::kBrainFloat)
    return __uint_as_float(static_cast<unsigned>(bits) << 16);
  if (a.bytes == 2) return __half2float(__ushort_as_half(static_cast<uint16_t>(bits)));
  return a.bytes == 4 ? __uint_as_float(static_cast<unsigned>(bits))
                      : __longlong_as_double(static_cast<long long>(bits));
}

// Integers are subtracted as such, since a double cannot tell large ones apart.
__device__ double Distance(const Arrays& a, Word x, Word y) {
  if (a.kind == Arrays::Kind::kUnsigned) return static_cast<double>(max(x, y) - min(x, y));
  if (a.kind == Arrays::Kind::kSigned) {
    const long long p = Signed(x, a.bytes);
    const long long q = Signed(y, a.bytes);
    return static_cast<double>(static_cast<Word>(max(p, q)) - static_cast<Word>(min(p, q)));
  }
  return Number(a, x) == Number(a, y) ? 0 : fabs(Number(a, x) - Number(a, y));
}

__global__ void FindDifferences(Arrays a, Differences* out) {
  Word wrong = 0;
  double largest = 0;
  for (Word i = First(); i < a.count; i += Stride()) {
    const Word expected = Bits(a.expected, a.bytes, i);
    const double distance = Distance(a, Bits(a.found, a.bytes, i), expected);
    if (distance == 0) continue;
    if (isfinite(distance) && distance <= a.absolute + a.relative * fabs(Number(a, expected))) {
      largest = fmax(largest, distance);
    } else if (wrong++ == 0) {
      atomicMin(reinterpret_cast<Word*>(&out->index), i);
    }
  }
  AddFromWarp(wrong, &out->wrong);
  // Doubles from 0 up are in the order of their bits.
  const Word bits =
      OverWarp(__double_as_longlong(largest), [](Word x, Word y) { return max(x, y); });
  if (threadIdx.x % 32 == 0 && bits != 0) atomicMax(reinterpret_cast<Word*>(&out->largest), bits);
}

__global__ void Explain(Arrays a, Differences* out) {
  if (out->wrong == 0) return;
  out->found = Number(a, Bits(a.found, a.bytes, out->index));
  out->expected = Number(a, Bits(a.expected, a.bytes, out->index));
}

}  // namespace

void AddChecksum(const std::byte* data, size_t bytes, uint64_t* sum, cudaStream_t stream) {
  const size_t pairs = reinterpret_cast<uintptr_t>(data) % 16 == 0 ? bytes / 16 : 0;
  Checksum<<<Blocks(bytes / 16), kThreads, 0, stream>>>(data, pairs, bytes, sum);
  Check(cudaGetLastError(), "running");
}

Differences Compare(const Arrays& arrays, Differences* scratch, cudaStream_t stream) {
  Differences differences;
  Upload(scratch, &differences, sizeof differences, stream);
  FindDifferences<<<Blocks(arrays.count), kThreads, 0, stream>>>(arrays, scratch);
  Explain<<<1, 1, 0, stream>>>(arrays, scratch);
  Check(cudaGetLastError(), "running");
  Download(&differences, scratch, sizeof differences, stream);
  return differences;
}

}  // namespace warpsweep::gpu
