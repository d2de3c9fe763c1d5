#pragma once

#include <string>
#include <vector>

#include "core/space/value.h"
#include "warpsweep/v1/spec.pb.h"

// These functions handle a spec's message without parsing its expressions.
namespace warpsweep::spec {

// Returns the message, or throws bad input if it is too large, or if its name, files, parameters,
// phases or architecture are malformed.
v1::KernelSpec Checked(v1::KernelSpec message);

// Implements Spec::Fingerprint.
std::string Fingerprint(v1::KernelSpec message, const std::vector<Value>& base);

// Gives the same bytes for equal messages, which SerializeAsString does not where they hold maps.
std::string SerializeInOrder(const v1::KernelSpec& message);

}  // namespace warpsweep::spec
