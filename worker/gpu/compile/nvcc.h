#pragma once

#include <string>
#include <vector>

#include "worker/gpu/compile/compile_cache.h"
#include "worker/gpu/compile/toolkit.h"
#include "worker/gpu/link.pb.h"
#include "worker/gpu/run/sandbox.h"

// NVRTC's machine code is not quite nvcc's: it keeps shared addresses in 64 bits, so registers and
// occupancy can differ. Users build with nvcc, and so finalists are built with it too.
namespace warpsweep {

// Both fields are empty if there is no nvcc.
struct NvccProbe {
  std::string version;  // This is a version such as "13.0.88", if nvcc works.
  std::string fault;    // Otherwise this holds what nvcc said.
};

// Has nvcc compile a small kernel with the rights of a compiler process.
NvccProbe ProbeNvcc(const Toolkit& toolkit);

// A probe takes half a second, which is much for a short job. So a pass is kept in the cache for up
// to ten minutes, for this host and this file of nvcc.
NvccProbe RecentProbe(const Toolkit& toolkit, const CompileCache& cache);

// Returns what a compiler process may reach, if it writes to `scratch`.
Reach CompilerReach(const Toolkit& toolkit, const std::filesystem::path& scratch);

// Returns LD_LIBRARY_PATH=VALUE, or nothing. The value has only the absolute folders that hold a
// shared library, since a job's source may read them.
std::vector<std::string> LibraryEnvironment();

// Returns a binary or a log, and says whether a step was killed. nvcc runs in this process's group,
// with files under `scratch`. It passes its arguments through a shell, so they hold no text or file
// name of a user's.
link::CompileReply CompileByNvcc(const Toolkit& toolkit, const link::CompileRequest& request,
                                 const std::filesystem::path& scratch);

// Returns the most registers that a log of ptxas reports for a kernel.
uint32_t RegistersInLog(const std::string& log);

}  // namespace warpsweep
