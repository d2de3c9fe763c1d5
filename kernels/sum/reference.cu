#include <algorithm>
#include <type_traits>
#include <utility>
#include <vector>

#include "gpu/check.h"
#include "kernels/sum/reference.h"

namespace warpsweep::sum {
namespace {

constexpr uint64_t kChunk = 256;  // Elements that one thread walks through.
constexpr unsigned kThreads = 128;
constexpr unsigned long long kNone = ~0ULL;

// Integers wrap, so their low bits are those of any narrower sum.
template <typename Item>
using Wide = std::conditional_t<std::is_floating_point_v<Item>, double, uint64_t>;

// Also the chunk that starts at the very end, whose prefix is the total.
uint64_t Chunks(uint64_t elements) { return elements / kChunk + 1; }
unsigned Blocks(uint64_t threads) { return static_cast<unsigned>(threads / kThreads + 1); }

__device__ uint64_t ThreadIndex() { return uint64_t{blockIdx.x} * kThreads + threadIdx.x; }

template <typename Item>
__global__ void Fill(Item* input, uint64_t elements, bool exact) {
  for (uint64_t i = ThreadIndex(); i < elements; i += uint64_t{gridDim.x} * kThreads) {
    uint64_t bits = (i + 1) * 0x9e3779b97f4a7c15;
    for (int round = 0; round < 2; ++round) bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
    bits ^= bits >> 32;
    if constexpr (std::is_integral_v<Item>) {
      input[i] = static_cast<Item>(bits);
    } else if (exact) {
      // From 1 to 16, of either sign. A sum of 2^35 of them is nine deviations short of 2^24.
      const auto magnitude = static_cast<Item>((bits & 15) + 1);
      input[i] = (bits & 16) != 0 ? magnitude : -magnitude;
    } else {
      input[i] = static_cast<Item>(static_cast<double>(bits >> 11) * 0x1p-53);
    }
  }
}

template <typename Item>
__device__ Wide<Item> Add(const Item* input, uint64_t begin, uint64_t end, Wide<Item> sum) {
  for (uint64_t i = begin; i < end; ++i) sum += static_cast<Wide<Item>>(input[i]);
  return sum;
}

template <typename Item>
__global__ void SumChunks(const Item* input, uint64_t elements, Wide<Item>* sums) {
  const uint64_t begin = ThreadIndex() * kChunk;
  if (begin <= elements) sums[ThreadIndex()] = Add(input, begin, min(begin + kChunk, elements), 0);
}

template <typename Item>
struct Comparison {
  const Item* input;
  const Wide<Item>* prefixes;
  const Item* out;
  uint64_t elements;
  double tolerance;  // Relative.
  unsigned long long* first_wrong;

  __device__ bool Agrees(Item got, Wide<Item> expected) const {
    if constexpr (std::is_integral_v<Item>) {
      return got == static_cast<Item>(expected);
    } else {
      return fabs(got - expected) <= tolerance * fabs(expected);
    }
  }
};

template <typename Item>
__global__ void ComparePrefixes(Comparison<Item> c) {
  const uint64_t begin = ThreadIndex() * kChunk;
  if (begin >= c.elements) return;
  Wide<Item> sum = c.prefixes[ThreadIndex()];
  unsigned long long wrong = kNone;
  for (uint64_t i = begin; i < min(begin + kChunk, c.elements); ++i) {
    if (!c.Agrees(c.out[i], sum) && wrong == kNone) wrong = i;
    sum += static_cast<Wide<Item>>(c.input[i]);
  }
  if (wrong != kNone) atomicMin(c.first_wrong, wrong);
}

template <typename Item>
__global__ void CompareTotal(Comparison<Item> c) {
  const uint64_t chunk = c.elements / kChunk;
  if (!c.Agrees(*c.out, Add(c.input, chunk * kChunk, c.elements, c.prefixes[chunk]))) {
    *c.first_wrong = 0;
  }
}

// For the message: output element `index`, and the sum of the first `summed` inputs.
template <typename Item>
Mismatch Describe(const Comparison<Item>& c, uint64_t index, uint64_t summed, cudaStream_t stream) {
  Item got{};
  Wide<Item> sum{};
  std::vector<Item> rest(summed % kChunk);
  gpu::Download(&got, c.out + index, sizeof got, stream);
  gpu::Download(&sum, c.prefixes + summed / kChunk, sizeof sum, stream);
  gpu::Download(rest.data(), c.input + summed - rest.size(), rest.size() * sizeof(Item), stream);
  for (const Item item : rest) sum += static_cast<Wide<Item>>(item);
  return {index, static_cast<double>(got), static_cast<double>(static_cast<Item>(sum))};
}

}  // namespace

uint64_t Reference::OverheadBytes(uint64_t elements) { return Chunks(elements) * 8; }

Reference::Reference(ItemType::Id type, Values values, uint64_t elements, cudaStream_t stream)
    : type_(type),
      values_(values),
      elements_(elements),
      stream_(stream),
      prefixes_(gpu::Allocate(OverheadBytes(elements))),
      first_wrong_(gpu::Allocate(sizeof kNone)) {
  WithItem(type, [&]<typename Item>(Item) {
    input_ = gpu::Allocate(elements * sizeof(Item));
    auto* input = reinterpret_cast<Item*>(input_.get());
    auto* prefixes = reinterpret_cast<Wide<Item>*>(prefixes_.get());
    const unsigned blocks = Blocks(Chunks(elements));
    Fill<<<blocks, kThreads, 0, stream>>>(input, elements, values == Values::kExact);
    SumChunks<<<blocks, kThreads, 0, stream>>>(input, elements, prefixes);
    gpu::Check(cudaGetLastError(), "making the input");
    std::vector<Wide<Item>> sums(Chunks(elements));
    gpu::Download(sums.data(), prefixes, OverheadBytes(elements), stream);
    Wide<Item> before = 0;
    for (Wide<Item>& sum : sums) sum = std::exchange(before, before + sum);
    gpu::Upload(prefixes, sums.data(), OverheadBytes(elements), stream);
  });
}

std::optional<Mismatch> Reference::Compare(Output output, const void* out,
                                           uint64_t elements) const {
  return WithItem(type_, [&]<typename Item>(Item) -> std::optional<Mismatch> {
    const double rounding = sizeof(Item) == 4 ? 1e-4 : 1e-11;
    const Comparison<Item> c{reinterpret_cast<const Item*>(input_.get()),
                             reinterpret_cast<const Wide<Item>*>(prefixes_.get()),
                             static_cast<const Item*>(out),
                             elements,
                             values_ == Values::kExact ? 0 : rounding,
                             reinterpret_cast<unsigned long long*>(first_wrong_.get())};
    gpu::Check(cudaMemsetAsync(c.first_wrong, 0xff, sizeof kNone, stream_), "running");
    if (output == Output::kTotal) {
      CompareTotal<<<1, 1, 0, stream_>>>(c);
    } else {
      ComparePrefixes<<<Blocks(Chunks(elements)), kThreads, 0, stream_>>>(c);
    }
    gpu::Check(cudaGetLastError(), "running");
    unsigned long long wrong = 0;
    gpu::Download(&wrong, c.first_wrong, sizeof wrong, stream_);
    if (wrong == kNone) return std::nullopt;
    return Describe(c, wrong, output == Output::kTotal ? elements : wrong, stream_);
  });
}

}  // namespace warpsweep::sum
