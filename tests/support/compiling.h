#pragma once

#include "os/paths.h"
#include "tests/support/variants.h"
#include "worker/gpu/gpu_device.h"

namespace warpsweep {

inline std::filesystem::path WorkerProgram() {
  return ProgramPath().parent_path() / "warpsweep-worker";
}

}  // namespace warpsweep
