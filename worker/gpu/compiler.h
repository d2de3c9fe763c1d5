#pragma once

#include "worker/gpu/toolkit.h"

namespace warpsweep {

// The body of a compiler process: answers its parent's requests until the link closes.
void ServeCompiles(const Toolkit& toolkit, const std::filesystem::path& scratch);

}  // namespace warpsweep
