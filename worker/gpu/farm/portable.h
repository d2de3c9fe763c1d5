#pragma once

#include "worker/gpu/link.pb.h"

// Says what may pass between machines. Each side checks what it receives, so that no token can run
// code on another machine's CPU.
namespace warpsweep {

// Whether a request's result may enter the fleet's cache. Host code stays on the machine that built
// it, and so does a captured program's cubin.
bool IsShared(const link::CompileRequest& request);

// Whether a request only makes a cubin from its own text, with options that a spec may have.
bool IsPortable(const link::CompileRequest& request);

// Whether a kernel's description is one that a cubin can have.
bool IsDeviceCode(const link::Kernel& kernel);

// Whether a reply that has no binary would be the same on any machine with the toolchain.
bool FailsEverywhere(const link::CompileRequest& request, const link::CompileReply& reply);

// Whether a reply from another machine has a cubin for the request's units, or fails everywhere.
bool IsUsable(const link::CompileRequest& request, const link::CompileReply& reply);

}  // namespace warpsweep
