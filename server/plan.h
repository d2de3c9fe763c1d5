#pragma once

#include <string>

#include "core/domain.h"
#include "warpsweep/v1/job.pb.h"

// From what a user asks for to what it means on a GPU. Whatever is wrong is thrown as bad input.
namespace warpsweep {

inline constexpr const char* kAllArchs = "all";

// Checks what needs no GPU, and fills in defaults. `coverage` is that of the recording that the job
// names, if it names one.
v1::JobSpec NormalizeSpec(v1::JobSpec spec, const v1::Plan* coverage);

// Of a normalised spec, on a real GPU or with a replay worker's `coverage`. An empty `arch` is any.
v1::Plan MakePlan(const v1::JobSpec& spec, const std::string& arch, const v1::Plan* coverage);

Domain MakeDomain(const v1::Plan& plan);

// Those that a job names for verifying.
std::vector<v1::Variant> NamedVariants(const v1::Plan& plan, const v1::JobSpec& spec);

// Equal for specs of which one may resume the other: they differ at most in limits and priority.
std::string Fingerprint(const v1::JobSpec& spec);

}  // namespace warpsweep
