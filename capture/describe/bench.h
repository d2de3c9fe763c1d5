#pragma once

#include <filesystem>
#include <string>

#include "formats/spec/spec_file.h"
#include "warpsweep/v1/capture.pb.h"
#include "warpsweep/v1/compiled.pb.h"

namespace warpsweep::capture {

// Compiles and runs a draft of a spec, as a worker on this machine would. What is wrong with the
// spec is returned, and any other failure is thrown.
class Bench {
 public:
  virtual ~Bench() = default;

  // Writes the base's cubin to `folder`. The arguments need not suit the kernel.
  virtual v1::CompiledSpec Compile(const LoadedSpec& spec, int arch,
                                   const std::filesystem::path& folder) = 0;

  // Runs and checks the base on every workload, `runs` times.
  virtual v1::ReplayResponse Replay(const LoadedSpec& spec, const std::string& gpu_uuid,
                                    uint32_t runs) = 0;
};

}  // namespace warpsweep::capture
