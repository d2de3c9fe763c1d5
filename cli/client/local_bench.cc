#include "cli/client/local_bench.h"

#include "cli/client/local_worker.h"
#include "core/interrupt.h"
#include "os/signals.h"

namespace warpsweep {

LocalBench::~LocalBench() {
  if (replayer_ && replayer_->link().Send(v1::ReplayRequest()))
    replayer_->Wait(StopRequested() ? 1 : 5);
}

v1::CompiledSpec LocalBench::Compile(const LoadedSpec& spec, int arch,
                                     const std::filesystem::path& folder) {
  if (StopRequested()) throw Interrupted();
  PlaceBlobs(spec.spec, spec.blobs, blobs_.path());
  v1::CompileSpecRequest request;
  request.set_blob_folder(blobs_.path());
  request.set_spec_sha256(spec.spec.problem().spec_sha256());
  request.set_arch(arch);
  request.set_output_folder(folder);
  *request.mutable_compiled()->add_launches()->mutable_variant() = spec.spec.base();
  v1::CompiledSpec compiled;
  AskWorker(flags_, "cubins", request, compiled);
  return compiled;
}

v1::ReplayResponse LocalBench::Replay(const LoadedSpec& spec, const std::string& gpu_uuid,
                                      uint32_t runs) {
  if (!replayer_) {
    std::vector<std::string> command = GpuWorkerCommand(flags_, "none", {});
    command.insert(command.end(), {"--blobs=" + blobs_.path().string(), "replays"});
    replayer_ = std::make_unique<Process>(Process::Options{.command = command});
  }
  PlaceBlobs(spec.spec, spec.blobs, blobs_.path());
  v1::ReplayRequest request;
  *request.mutable_problem() = spec.spec.problem();
  request.set_gpu(gpu_uuid);
  request.set_runs(runs);
  replayer_->link().Send(request);
  while (!replayer_->link().Readable(0.05)) {
    if (StopRequested()) throw Interrupted();
  }
  v1::ReplayResponse response;
  if (replayer_->link().Receive(response) == Link::Outcome::kReceived) return response;
  throw Failed("warpsweep-worker gave no answer, and {}", std::exchange(replayer_, nullptr)->End());
}

}  // namespace warpsweep
