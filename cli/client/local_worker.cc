#include "cli/client/local_worker.h"

#include "cli/flags/job_spec.h"
#include "core/error.h"
#include "core/text.h"
#include "os/paths.h"
#include "os/process.h"

namespace warpsweep {

std::string GpuWorkerProgram() {
  const std::filesystem::path program = ProgramPath().parent_path() / "warpsweep-worker";
  if (!std::filesystem::exists(program)) {
    throw Failed("no GPU: this warpsweep was built without CUDA; build it with scripts/run");
  }
  return program;
}

void CheckWorkerOptions(const WorkerFlags& worker, const RecordingFlags& replay, bool of_fleet) {
  if (replay.recording.empty() && !replay.base.empty())
    throw BadInput("--base names a recording's base, so it needs --replay");
  if (replay.recording.empty() && !of_fleet && !(replay.gpu.empty() && replay.arch.empty())) {
    throw BadInput(
        "--gpu and --arch describe a recording, or choose a job's GPU among a server's; to "
        "choose among this machine's, use --device");
  }
  if (!replay.recording.empty() && !(worker.devices.empty() && worker.compilers.empty())) {
    throw BadInput("--replay uses no GPU and no compiler; leave out --device and --compilers");
  }
  if (worker.allow_shared_gpu && !replay.recording.empty())
    throw BadInput("--replay uses no GPU; leave out --allow-shared-gpu");
  if (worker.allow_shared_gpu && of_fleet) {
    throw BadInput(
        "this job runs on a coordinator's workers; give --allow-shared-gpu to `warpsweep worker`");
  }
  if (worker.compile_only && (!replay.recording.empty() || !worker.devices.empty() ||
                              worker.allow_shared_gpu || worker.allow_host_code)) {
    throw BadInput(
        "--compile-only runs nothing; leave out --replay, --device, --allow-shared-gpu and "
        "--allow-host-code");
  }
  for (const std::string& device : worker.devices) ParseWhole("--device", device, 0, 255);
  if (!worker.cache_size.empty()) ParseWhole("--cache-size", worker.cache_size, 1, UINT32_MAX);
  if (!worker.compilers.empty()) ParseWhole("--compilers", worker.compilers, 1, 1024);
}

std::vector<std::string> GpuWorkerCommand(const WorkerFlags& arguments, const std::string& address,
                                          const CredentialFiles& files) {
  std::vector<std::string> command{GpuWorkerProgram(), "--server=" + address};
  for (const std::string& device : arguments.devices) command.push_back("--device=" + device);
  if (!arguments.compilers.empty()) command.push_back("--compilers=" + arguments.compilers);
  if (!arguments.cache.empty()) command.push_back("--cache=" + arguments.cache);
  for (const auto& [flag, value] : {std::pair("--token-file=", files.token),
                                    {"--tls-ca=", files.ca},
                                    {"--tls-cert=", files.cert},
                                    {"--tls-key=", files.key},
                                    {"--cache-size=", Trim(arguments.cache_size)},
                                    {"--log-format=", arguments.log_format}}) {
    if (!value.empty()) command.push_back(flag + value);
  }
  if (arguments.allow_unconfined) command.emplace_back("--allow-unconfined");
  if (arguments.allow_host_code) command.emplace_back("--allow-host-code");
  if (arguments.allow_shared_gpu) command.emplace_back("--allow-shared-gpu");
  if (arguments.compile_only) command.emplace_back("--compile-only");
  return command;
}

void AskWorker(const WorkerFlags& arguments, const char* task,
               const google::protobuf::Message& request, google::protobuf::Message& answer) {
  std::vector<std::string> command = GpuWorkerCommand(arguments, "none", {});
  command.emplace_back(task);
  Process worker({.command = command});
  worker.link().Send(request);
  if (worker.link().Receive(answer) != Link::Outcome::kReceived)
    throw Failed("warpsweep-worker gave no answer, and {}", worker.End());
}

}  // namespace warpsweep
