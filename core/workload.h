#pragma once

#include <google/protobuf/struct.pb.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "warpsweep/v1/types.pb.h"

namespace warpsweep {

// A map of axes, such as {"elements": 65536}.
using Workload = google::protobuf::Struct;

// Kernel Tuner's problem size.
inline constexpr std::array kProblemSizeAxes{"problem_size_x", "problem_size_y", "problem_size_z"};

Workload SizedWorkload(uint64_t elements);

// The size axis; 0 if the workload has none.
uint64_t Elements(const Workload& workload);

// Refuses a size axis that holds no size, which would else pass for an ordinary axis.
void CheckSize(const Workload& workload);

// One for each workload.
std::vector<uint64_t> Sizes(const std::vector<Workload>& workloads);

// 0 if none has a size.
uint64_t LargestSize(const std::vector<Workload>& workloads);

// From here on a GPU is saturated, so what wins keeps winning at larger sizes.
inline constexpr uint64_t kSaturatingSize = uint64_t{1} << 26;

// "2^20", or "2^20 k=8" with other axes. Equal workloads have equal names, so it serves as a key.
std::string WorkloadName(const Workload& workload);

// CCCL's weights for the score: larger sizes count for more, other axes equally. They sum to 1.
std::vector<double> DefaultWeights(const std::vector<Workload>& workloads);

// Refuses weights that are not `count` finite numbers from 0 up, with one above 0. `what` is
// weighed.
void CheckWeights(const std::string& what, const std::vector<double>& weights, size_t count);

// The option that marks a user's own kernel, whose name may well be a family's too.
inline constexpr const char* kSpecOption = "spec";

inline bool IsOwnKernel(const v1::Problem& problem) {
  return !problem.spec_sha256().empty() || problem.options().contains(kSpecOption);
}

// "scan offset=4 op=sum type=i32". Equal problems have equal names, so it serves as a key.
std::string ProblemName(const v1::Problem& problem);

template <typename T>
std::vector<T> ToVector(const google::protobuf::RepeatedPtrField<T>& field) {
  return {field.begin(), field.end()};
}

inline std::vector<double> ToVector(const google::protobuf::RepeatedField<double>& field) {
  return {field.begin(), field.end()};
}

}  // namespace warpsweep
