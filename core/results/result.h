#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/gpu_names.h"
#include "core/results/statistics.h"
#include "core/space/workload.h"
#include "warpsweep/v1/job.pb.h"

namespace warpsweep {

namespace v1 {
class Answer;
}

// Compares the variant's times with the base's. Neither list may be empty.
v1::Speedup MakeSpeedup(const Workload& workload, Doubles base, Doubles variant);
v1::Speedup MakeSpeedup(const Workload& workload, const Comparison& times, size_t samples);

// Compares the GPU times of two variants, allowing for samples that a replay drew.
Comparison CompareSamples(const v1::Samples& base, const v1::Samples& variant);

// Adds later samples of the same variant and workload, phase by phase.
void Append(const v1::Samples& later, v1::Samples& samples);

// Adds the phase times, the largest error and the memory use to `speedup`.
void AddDetails(const v1::Samples& base, const v1::Samples& variant, v1::Speedup& speedup);

// Returns the speedup of the base against itself, which is exactly 1.
v1::Speedup MakeBaseSpeedup(const Workload& workload, Doubles base);

// Returns false for a screened variant's workload on which the constraints rule it out.
inline bool WasTried(const v1::Speedup& speedup) {
  return speedup.samples() > 0 || speedup.speedup() != 1;
}

Estimate ToEstimate(const v1::Speedup& speedup);

// Builds a result with CCCL's summary [score, min, mean, max] of the speedups. `weights` has one
// entry for each speedup. Only the base may have no speedups.
v1::Result MakeResult(const v1::Variant& variant, const std::vector<v1::Speedup>& speedups,
                      Doubles weights);

// Returns the same variant's result for other speedups, under the default weights.
v1::Result WithSpeedups(const v1::Result& result, const std::vector<v1::Speedup>& speedups);

// Returns what a finished search publishes, without a job's id.
v1::Answer AnswerOf(const v1::Plan& plan, const v1::Search& search);

// Sets the origin of the answer's environment and of all its results.
void SetOrigin(v1::Origin origin, v1::Answer& answer);

v1::Variant VariantOf(const v1::Result& result);

// Returns the speedup on each workload. The measurement must not have failed.
std::vector<double> Speedups(const v1::Measurement& measurement);
// Scores a measurement with the plan's weights. The measurement must not have failed.
v1::Result ScreenedResult(const v1::Plan& plan, const v1::Measurement& measurement);

// Keeps the reason and the log printable and of bounded length.
v1::Failure MakeFailure(v1::VariantStatus status, std::string_view reason,
                        std::string_view log = {});

v1::Failure InvalidTime();

// Result.compiler takes these values.
inline constexpr const char* kNvcc = "nvcc";
inline constexpr const char* kNvrtc = "nvrtc";
inline constexpr const char* kPrecompiled = "none";  // The spec has a cubin in place of a source.

// Appends `note` unless `notes` already holds it.
void AddOnce(const std::string& note, google::protobuf::RepeatedPtrField<std::string>& notes);

// Returns an enum value as users read it: "wrong_output" for VARIANT_STATUS_WRONG_OUTPUT.
std::string EnumWord(const google::protobuf::EnumValueDescriptor& value);

template <typename Enum>
std::string Word(Enum value) {
  const auto* known = google::protobuf::GetEnumDescriptor<Enum>()->FindValueByNumber(value);
  return known == nullptr ? "unknown" : EnumWord(*known);
}

// Returns the search that represents the job on the models that `gpu` means: the first search that
// evaluated most variants. A superseded search is chosen only if all are superseded. The result
// points into `job`, and is null if no search matches.
const v1::Search* LeadSearch(const v1::Job& job, std::string_view gpu = {});

// Returns the models that the job has searched on.
ModelNames ModelsOf(const v1::Job& job);

inline bool HasEnded(v1::JobState state) {
  return state != v1::JOB_STATE_QUEUED && state != v1::JOB_STATE_RUNNING;
}

}  // namespace warpsweep
