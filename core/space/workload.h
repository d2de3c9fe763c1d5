#pragma once

#include <google/protobuf/struct.pb.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "warpsweep/v1/types.pb.h"

namespace warpsweep {

// Maps axes to their values, such as {"elements": 65536}.
using Workload = google::protobuf::Struct;

// These axes hold Kernel Tuner's problem size.
inline constexpr std::array kProblemSizeAxes{"problem_size_x", "problem_size_y", "problem_size_z"};

Workload SizedWorkload(uint64_t elements);

// Returns the value of the size axis, or 0 if the workload has none.
uint64_t Elements(const Workload& workload);

// Throws bad input if the size axis holds no valid size, since it would pass for an ordinary axis.
void CheckSize(const Workload& workload);

// Returns Elements of each workload.
std::vector<uint64_t> Sizes(const std::vector<Workload>& workloads);

// Returns 0 if no workload has a size.
uint64_t LargestSize(const std::vector<Workload>& workloads);

// This size saturates a GPU, so a variant that wins here keeps winning at larger sizes.
inline constexpr uint64_t kSaturatingSize = uint64_t{1} << 26;

// Returns "2^20", or "2^20 k=8" with other axes. Equal workloads have equal names, so the name
// serves as a key.
std::string WorkloadName(const Workload& workload);

// An audit adds these to a workload's axes. With the first, calls follow each other without a flush
// of the cache. With the second, pointers have the least alignment that callers may give them. A
// family may have more conditions, whose names start with the same sign.
inline constexpr const char* kWarm = "@warm";
inline constexpr const char* kMisaligned = "@misaligned";

Workload WithCondition(Workload workload, const std::string& condition);
Workload WithoutConditions(Workload workload);
Workload WithSize(Workload workload, uint64_t elements);

// Returns whether a rule allows the size.
bool Follows(const v1::SizeRule& rule, uint64_t elements);

// Returns "powers of two" or "multiples of 256".
std::string RuleText(const v1::SizeRule& rule);

// Returns CCCL's weights for the score: larger sizes count for more, and other axes count equally.
// The weights sum to 1.
std::vector<double> DefaultWeights(const std::vector<Workload>& workloads);

// Throws bad input unless there are `count` weights, each 0 or from 1e-9 to 1e9, and not all 0.
// `what` names the weighted thing in the message.
void CheckWeights(const std::string& what, const std::vector<double>& weights, size_t count);

// This option marks a user's own kernel, whose name may equal a family's.
inline constexpr const char* kSpecOption = "spec";

inline bool IsOwnKernel(const v1::Problem& problem) {
  return !problem.spec_sha256().empty() || problem.options().contains(kSpecOption);
}

// Returns a name such as "scan offset=4 op=sum type=i32". Equal problems have equal names, so the
// name serves as a key.
std::string ProblemName(const v1::Problem& problem);

template <typename T>
std::vector<T> ToVector(const google::protobuf::RepeatedPtrField<T>& field) {
  return {field.begin(), field.end()};
}

inline std::vector<double> ToVector(const google::protobuf::RepeatedField<double>& field) {
  return {field.begin(), field.end()};
}

}  // namespace warpsweep
