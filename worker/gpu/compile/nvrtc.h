#pragma once

#include <string>
#include <vector>

#include "os/shared_library.h"
#include "worker/gpu/compile/toolkit.h"
#include "worker/gpu/link.pb.h"

namespace warpsweep {

// Returns the options that decide the generated code. They are recorded with every result.
std::vector<std::string> CodeFlags(int arch);

// Loads NVRTC at run time. Call Compile only in a separate process, since NVRTC can abort.
class Nvrtc {
 public:
  explicit Nvrtc(Toolkit toolkit);

  // Returns a version such as "13.0.88".
  std::string Version() const;

  // Keeps precompiled headers under `scratch`.
  link::CompileReply Compile(const link::CompileRequest& request,
                             const std::filesystem::path& scratch) const;

 private:
  Toolkit toolkit_;
  SharedLibrary library_;
};

}  // namespace warpsweep
