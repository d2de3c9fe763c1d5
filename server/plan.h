#pragma once

#include <string>

#include "core/domain.h"
#include "spec/spec.h"
#include "warpsweep/v1/job.pb.h"

// From what a user asks for to what it means on a GPU. Whatever is wrong is thrown as bad input.
namespace warpsweep {

inline constexpr const char* kAllArchs = "all";

// What a job is about, if not a family on a real GPU.
struct Subject {
  const v1::Plan* coverage = nullptr;  // Of a recording, which goes before all else.
  std::optional<Spec> own;             // A user's kernel, as it was uploaded.
};

// Checks what needs no GPU, and fills in defaults.
v1::JobSpec NormalizeSpec(v1::JobSpec spec, const Subject& subject);

// Of a normalised spec. An empty `arch` is any.
v1::Plan MakePlan(const v1::JobSpec& spec, const std::string& arch, const Subject& subject);

// `own` is a user's kernel, already Narrowed.
Domain MakeDomain(const v1::Plan& plan, const std::optional<Spec>& own);

// Those that a job names for verifying.
std::vector<v1::Variant> NamedVariants(const v1::Plan& plan, const v1::JobSpec& spec,
                                       const std::optional<Spec>& own);

double RegressionLimit(const v1::JobSpec& spec);

// Equal for specs of which one may resume the other: they differ at most in limits and priority.
std::string Fingerprint(const std::string& owner, const v1::JobSpec& spec);

// Of all of it.
std::string SpecSha256(const v1::JobSpec& spec);

}  // namespace warpsweep
