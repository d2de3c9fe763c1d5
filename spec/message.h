#pragma once

#include <string>
#include <vector>

#include "core/value.h"
#include "warpsweep/v1/spec.pb.h"

// What can be said of a spec's message without parsing its expressions.
namespace warpsweep::spec {

// Refuses a message that is too large, or whose name, files, parameters, phases or architecture are
// malformed.
v1::KernelSpec Checked(v1::KernelSpec message);

// See Spec::Fingerprint.
std::string Fingerprint(v1::KernelSpec message, const std::vector<Value>& base);

}  // namespace warpsweep::spec
