#include "worker/gpu/compile/compiler.h"

#include <sys/resource.h>

#include <csignal>
#include <fstream>

#include "core/error.h"
#include "os/process.h"
#include "worker/gpu/compile/nvcc.h"
#include "worker/gpu/compile/nvrtc.h"
#include "worker/gpu/compile/probes.h"
#include "worker/gpu/run/sandbox.h"

namespace warpsweep {

namespace {

link::CompileReply Compile(const Nvrtc& nvrtc, const Toolkit& toolkit,
                           const link::CompileRequest& request,
                           const std::filesystem::path& scratch) {
  link::CompileReply reply;
  if (request.user().precompiled()) {
    reply.set_binary(request.source());
  } else if (request.by_nvcc()) {
    reply = CompileByNvcc(toolkit, request, scratch);
  } else {
    reply = nvrtc.Compile(request, scratch);
  }
  if (reply.binary().empty()) {
    BlameUnits(request, reply);
    return reply;
  }
  try {
    DescribeKernels(request, reply);
  } catch (const Error& error) {
    // A user's source can make a binary of any kind, so this costs only its variants.
    reply.clear_binary();
    reply.set_log(error.what());
  }
  for (link::Kernel& kernel : *reply.mutable_kernels()) {
    if (kernel.host_code()) kernel.set_registers(RegistersInLog(reply.log()));
  }
  return reply;
}

}  // namespace

void ServeCompiles(const Toolkit& toolkit, const std::filesystem::path& scratch) {
  // Precompiled headers are large, and a killed supervisor cannot remove them.
  Link parent = Link::ToParent([scratch] {
    std::error_code ignored;
    std::filesystem::remove_all(scratch, ignored);
    std::filesystem::remove_all(TreesFolder(scratch.parent_path()), ignored);
    std::filesystem::remove(scratch.parent_path(), ignored);
    kill(0, SIGKILL);  // This kills the whole group, with any nvcc in it.
  });
  // Compilers fill every core, and the GPU's runner must not wait for a core.
  setpriority(PRIO_PROCESS, 0, 19);
  // When memory runs out, the kernel should kill a compiler, since only its work can be retried.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  setenv("TMPDIR", scratch.c_str(), 1);  // NVRTC needs temporary files too.
  std::optional<Nvrtc> nvrtc;
  bool sandboxed = false;
  for (link::CompileRequest request; parent.Receive(request) == Link::Outcome::kReceived;) {
    link::CompileReply reply;
    try {
      if (!nvrtc) {
        nvrtc.emplace(toolkit);
        Reach reach = CompilerReach(toolkit, scratch);
        reach.readable.push_back(TreesFolder(scratch.parent_path()));
        sandboxed = ConfineTo(reach);
        sandboxed = ForbidNetwork() && sandboxed;
      }
      if (request.only_confined() && !sandboxed) {
        throw Failed(
            "Landlock is missing or blocked by seccomp, so a job's source could read the worker's "
            "files; "
            "start the worker with --allow-unconfined if you trust every submitter");
      }
      reply = Compile(*nvrtc, toolkit, request, scratch);
    } catch (const std::exception& error) {
      reply.set_error(error.what());
    }
    reply.set_sandboxed(sandboxed);
    parent.Send(reply);
  }
  pause();  // The link's watcher cleans up, and ends the process.
}

}  // namespace warpsweep
