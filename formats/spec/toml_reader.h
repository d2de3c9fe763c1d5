#pragma once

#include "formats/spec/assets.h"
#include "formats/spec/entry.h"

namespace warpsweep::spec {

// Fills in the message that `assets` belongs to. With `space_only`, that is its parameters,
// constraints, axes and scalars.
void ReadTomlSpec(const Entry& root, bool space_only, Assets& assets, v1::KernelSpec& message);

}  // namespace warpsweep::spec
