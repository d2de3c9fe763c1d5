#pragma once

#include "warpsweep/v1/diagnosis.pb.h"

namespace warpsweep {

// Looks for GPUs, and compiles real variants of every family with a cold cache. With a GPU it also
// runs them and checks their output.
v1::Diagnosis Diagnose();

}  // namespace warpsweep
