// Times a problem of segments or of runs against CUB's default, using only an exported header and
// CUB's public API. all_of_cub.py builds it with -include HEADER, -DTUNED=NAMESPACE and
// -DBENCH_FAMILY.
//
// Its arguments are the number of items, and the longest segment or run. The lengths are uniform
// from 1 to that. It prints the tuned and the default median seconds, and fails if their outputs
// differ.

#include <string>

#include "stopwatch.cuh"

#ifndef TUNED  // For the linter.
#include <cub/device/device_segmented_reduce.cuh>
#define BENCH_SEGMENTED_REDUCE
namespace stand_in {
cudaError_t run(const auto&...) { return cudaSuccess; }
}  // namespace stand_in
#define TUNED stand_in
#endif

namespace {

struct Problem {
  int count;
  int longest;
  int parts;
  const int* random;   // These items have every bit random.
  const int* runs;     // These items are the number of their part.
  const int* offsets;  // Says where each part starts, and where the last ends.
};

// The arrays have room for as many items as the input.
struct Outputs {
  int* first;
  int* second;
  int* found;
};

template <typename Env>
cudaError_t Solve(bool tuned, const Problem& p, const Outputs& o, const Env& env) {
#ifdef BENCH_SEGMENTED_REDUCE
  return tuned ? TUNED::run(p.random, o.first, p.offsets, p.count, p.parts, p.longest, env)
               : cub::DeviceSegmentedReduce::Sum(p.random, o.first, p.parts, p.offsets,
                                                 p.offsets + 1, env);
#elif defined(BENCH_SEGMENTED_SCAN)
  return tuned ? TUNED::run(p.random, o.first, p.offsets, p.count, p.parts, p.longest, env)
               : cub::DeviceSegmentedScan::ExclusiveSegmentedSum(p.random, o.first, p.offsets,
                                                                 p.offsets + 1, p.parts, env);
#elif defined(BENCH_SEGMENTED_SORT)
  return tuned ? TUNED::run(p.random, o.first, p.offsets, p.count, p.parts, p.longest, env)
               : cub::DeviceSegmentedSort::StableSortKeys(p.random, o.first, p.count, p.parts,
                                                          p.offsets, p.offsets + 1, env);
#elif defined(BENCH_SEGMENTED_RADIX_SORT)
  return tuned ? TUNED::run(p.random, o.first, p.offsets, p.count, p.parts, p.longest, env)
               : cub::DeviceSegmentedRadixSort::SortKeys(p.random, o.first, p.count, p.parts,
                                                         p.offsets, p.offsets + 1, 0, 32, env);
#elif defined(BENCH_UNIQUE)
  return tuned ? TUNED::run(p.runs, o.first, o.found, p.count, env)
               : cub::DeviceSelect::Unique(p.runs, o.first, o.found, p.count, env);
#elif defined(BENCH_UNIQUE_BY_KEY)
  return tuned ? TUNED::run(p.runs, p.random, o.first, o.second, o.found, p.count, env)
               : cub::DeviceSelect::UniqueByKey(p.runs, p.random, o.first, o.second, o.found,
                                                p.count, env);
#else
  return tuned ? TUNED::run(p.runs, o.first, o.second, o.found, p.count, env)
               : cub::DeviceRunLengthEncode::NonTrivialRuns(p.runs, o.first, o.second, o.found,
                                                            p.count, env);
#endif
}

__global__ void Fill(int* random, int* runs, const int* offsets, int parts) {
  for (int part = static_cast<int>(blockIdx.x); part < parts; part += static_cast<int>(gridDim.x)) {
    for (size_t i = offsets[part] + threadIdx.x; i < static_cast<size_t>(offsets[part + 1]);
         i += blockDim.x) {
      size_t state = i * 0x9e3779b97f4a7c15 + 1;
      for (int round = 0; round < 2; ++round) state = (state ^ (state >> 29)) * 0xbf58476d1ce4e5b9;
      random[i] = static_cast<int>(state >> 32);
      runs[i] = part;
    }
  }
}

__global__ void Compare(const int* a, const int* b, size_t count, int* differs) {
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += size_t{gridDim.x} * blockDim.x) {
    if (a[i] != b[i]) *differs = 1;
  }
}

Problem MakeProblem(int count, int longest) {
  std::vector<int> starts{0};
  while (starts.back() < count)
    starts.push_back(std::min(count, starts.back() + 1 + static_cast<int>(bench::Draw(longest))));
  int* offsets = bench::Allocate<int>(starts.size());
  bench::Check(cudaMemcpy(offsets, starts.data(), starts.size() * sizeof(int), cudaMemcpyDefault));
  int* random = bench::Allocate<int>(count);
  int* runs = bench::Allocate<int>(count);
  const int parts = static_cast<int>(starts.size()) - 1;
  Fill<<<16384, 32>>>(random, runs, offsets, parts);
  return {count, longest, parts, random, runs, offsets};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const Problem problem = MakeProblem(std::stoi(argv[1]), std::stoi(argv[2]));
  const size_t count = problem.count;
  const size_t words = 2 * count + 64;
  int* memory = bench::Allocate<int>(2 * words + 1);
  bench::Check(cudaMemset(memory, 0, (2 * words + 1) * sizeof(int)));
  const bench::Stopwatch stopwatch(count * 8 + (1 << 20));
  std::vector<double> variant;
  std::vector<double> base;
  for (int turn = 0; turn < 12; ++turn) {
    const bool tuned = turn % 2 == 0;
    int* own = memory + (tuned ? words : 0);
    const Outputs outputs{own, own + count, own + 2 * count};
    stopwatch.Time(
        4, [&](const auto& env) { return Solve(tuned, problem, outputs, env); },
        tuned ? variant : base);
  }
  Compare<<<1024, 256>>>(memory, memory + words, words, memory + 2 * words);
  int differs = 0;
  bench::Check(cudaMemcpy(&differs, memory + 2 * words, sizeof differs, cudaMemcpyDefault));
  std::printf("%.9f %.9f\n", bench::Median(variant), bench::Median(base));
  return differs;
}
