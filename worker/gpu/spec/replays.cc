#include "worker/gpu/spec/replays.h"

#include <absl/strings/str_replace.h>

#include "worker/base_run.h"
#include "worker/gpu/gpu_device.h"
#include "worker/gpu/spec/files.h"

namespace warpsweep {
namespace {

// The program may have seen a card that this process does not, and the first then stands in.
int DeviceOf(const link::RunReply& probe, const std::string& uuid) {
  for (int device = 0; device < probe.gpus_size(); ++device) {
    if (absl::StrReplaceAll(probe.gpus(device).uuid(), {{"-", ""}}).ends_with(uuid)) return device;
  }
  return 0;
}

}  // namespace

void ServeReplays(const CompilePool::Options& options) {
  Link parent = Link::ToParent();
  CompilePool pool(options);
  std::optional<link::RunReply> probe;
  std::map<int, std::unique_ptr<GpuDevice>> gpus;
  for (v1::ReplayRequest request; parent.Receive(request) == Link::Outcome::kReceived;) {
    if (!request.has_problem()) return;
    v1::ReplayResponse response;
    try {
      if (!probe) probe = ProbeGpus(options.program);
      const int device = DeviceOf(*probe, request.gpu());
      std::unique_ptr<GpuDevice>& gpu = gpus[device];
      if (!gpu)
        gpu = std::make_unique<GpuDevice>(*probe, RunnerClient::Options{options.program, device},
                                          pool, pool.size());
      response = RunBase(*gpu, request.problem(),
                         ReadOwnSpec(pool.blobs(), request.problem()).Workloads(), request.runs());
    } catch (const Error& error) {
      response.set_failure(error.what());
    }
    parent.Send(response);
  }
}

}  // namespace warpsweep
