#pragma once

#include <string>
#include <vector>

#include "worker/gpu/link.pb.h"
#include "worker/gpu/toolkit.h"

// NVRTC's machine code is not quite nvcc's: it keeps shared addresses in 64 bits, so registers and
// occupancy can differ. Users build with nvcc, and so finalists are built with it too.
namespace warpsweep {

// Such as "13.0.88". Empty if there is no nvcc, or it has no host compiler.
std::string NvccVersion(const Toolkit& toolkit);

// The folders whose programs and headers it needs.
std::vector<std::filesystem::path> NvccFolders(const Toolkit& toolkit);

// A cubin or a log, but no names. nvcc runs in this process's group, with files under `scratch`.
link::CompileReply CompileByNvcc(const Toolkit& toolkit, const link::CompileRequest& request,
                                 const std::filesystem::path& scratch);

}  // namespace warpsweep
