#include <spdlog/spdlog.h>

#include "cli/commands.h"
#include "cli/local_worker.h"
#include "cli/render.h"
#include "cli/session.h"
#include "cli/spec.h"
#include "cli/table.h"
#include "core/result.h"
#include "core/text.h"
#include "core/units.h"
#include "os/process.h"
#include "os/program.h"
#include "os/signals.h"
#include "proto/channel.h"
#include "worker/lease_loop.h"
#include "worker/replay/replay_device.h"

namespace warpsweep {
namespace {

// Prints where a long-running command is at work.
void Announce(const Arguments& arguments, const std::string& doing, const std::string& address,
              const std::string& url = "") {
  google::protobuf::Struct json;
  (*json.mutable_fields())["address"].set_string_value(address);
  if (!url.empty()) (*json.mutable_fields())["http"].set_string_value(url);
  Print(arguments.json
            ? JsonText(json)
            : fmt::format("{} {}{}\n", doing, address, url.empty() ? "" : " and " + url));
  std::fflush(stdout);
}

}  // namespace

int Serve(const Arguments& arguments) {
  Coordinator::Options options{.database = arguments.database,
                               .listen = arguments.listen,
                               .http = arguments.http,
                               .tls = arguments.credentials,
                               .tokens = arguments.tokens,
                               .insecure = arguments.insecure,
                               .reference_gpus = arguments.reference_gpus};
  if (!arguments.worker_timeout.empty())
    options.worker_seconds = ParseDuration(arguments.worker_timeout);
  if (Lower(Trim(arguments.keep_samples)) != "forever")
    options.keep_seconds = ParseDuration(arguments.keep_samples);
  if (options.worker_seconds < 1) throw BadInput("--worker-timeout must be at least 1s");
  CatchStopSignals();
  const Coordinator coordinator(options);
  Announce(arguments, "Listening on", coordinator.address(), coordinator.http_url());
  while (!WaitForStop(60)) {
  }
  return kExitDone;
}

int Work(const Arguments& arguments) {
  CheckWorkerOptions(arguments);
  const std::string address = RunningCoordinator(arguments);
  if (address.empty()) {
    throw BadInput(
        "no coordinator is running on {}; start one with `warpsweep serve`, or give --server",
        arguments.database);
  }
  const Credentials credentials = ReadCredentials(arguments.credentials);
  if (arguments.recording.empty()) {
    // A wrong address is the user's to mend, whatever the state of the GPUs.
    Dial(address, credentials);
    Exec(GpuWorkerCommand(arguments, address));
  }
  const auto device = MakeReplayDevice(LoadRecording(arguments));
  CatchStopSignals();
  LeaseLoop loop(address, *device, credentials);
  spdlog::info("{}", Printable(SourceText(device->Describe().environment()), 1000));
  Announce(arguments, "Replaying for", address);
  RunUntilStopped({&loop});
  return kExitDone;
}

int ShowWorkers(const Arguments& arguments) {
  // Only a running coordinator has workers.
  Arguments running = arguments;
  running.server = RunningCoordinator(arguments);
  const auto list =
      Session(running, Coordinator::Role::kRead)
          .List(v1::ListWorkersRequest(), UINT32_MAX, [](auto& all) { return all.workers_size(); });
  std::vector<Row> rows{{"worker", "host", "gpu", "origin", "uuid", "pci", "driver", "copy GB/s",
                         "triad GB/s", "health", "compilers", "job"}};
  std::string messages;
  for (const v1::Worker& worker : list.workers()) {
    const v1::Environment& e = worker.environment();
    const auto rate = [](double value) { return value > 0 ? fmt::format("{:.0f}", value) : ""; };
    if (!worker.message().empty())
      messages += fmt::format("Worker {}: {}\n", worker.id(), worker.message());
    rows.push_back({std::to_string(worker.id()), worker.host(), GpuText(e), Word(e.origin()),
                    e.gpu().uuid(), e.gpu().pci_bus_id(), e.toolchain().driver(),
                    rate(worker.calibration().copy_gb_per_second()),
                    rate(worker.calibration().triad_gb_per_second()), Word(worker.health()),
                    std::to_string(worker.compilers()),
                    (worker.job_id() == 0 ? "idle" : std::to_string(worker.job_id())) +
                        (worker.draining() ? ", draining" : "")});
  }
  const std::string text =
      list.workers().empty() ? "There are no workers.\n" : Table(rows) + messages;
  Print(arguments.json ? JsonText(list) : text);
  return kExitDone;
}

}  // namespace warpsweep
