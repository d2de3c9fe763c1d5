#pragma once

#include "formats/spec/assets.h"
#include "formats/spec/entry.h"

namespace warpsweep::spec {

// Fills in the message that `assets` belongs to, from Kernel Tuner's dialect or KTT's. With
// `space_only`, that is its parameters and constraints.
void ReadT1Spec(const Entry& root, bool space_only, Assets& assets, v1::KernelSpec& message);

}  // namespace warpsweep::spec
