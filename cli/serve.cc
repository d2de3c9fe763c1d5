#include "cli/commands.h"
#include "cli/local_worker.h"
#include "cli/render.h"
#include "cli/session.h"
#include "cli/spec.h"
#include "cli/table.h"
#include "core/result.h"
#include "core/units.h"
#include "os/process.h"
#include "os/program.h"
#include "os/signals.h"
#include "worker/lease_loop.h"
#include "worker/replay/replay_device.h"

namespace warpsweep {
namespace {

// Prints where a long-running command is at work, and waits for SIGINT or SIGTERM.
int Stay(const Arguments& arguments, const std::string& doing, const std::string& address) {
  google::protobuf::Struct json;
  (*json.mutable_fields())["address"].set_string_value(address);
  Print(arguments.json ? JsonText(json) : fmt::format("{} {}\n", doing, address));
  std::fflush(stdout);
  while (!WaitForStop(60)) {
  }
  return kExitDone;
}

}  // namespace

int Serve(const Arguments& arguments) {
  Coordinator::Options options{.database = arguments.database,
                               .listen = arguments.listen,
                               .insecure = arguments.insecure,
                               .reference_gpus = arguments.reference_gpus};
  if (!arguments.worker_timeout.empty())
    options.worker_seconds = ParseDuration(arguments.worker_timeout);
  if (options.worker_seconds < 1) throw BadInput("--worker-timeout must be at least 1s");
  CatchStopSignals();
  const Coordinator coordinator(options);
  return Stay(arguments, "Listening on", coordinator.address());
}

int Work(const Arguments& arguments) {
  CheckWorkerOptions(arguments);
  const std::string address = RunningCoordinator(arguments);
  if (address.empty()) {
    throw BadInput(
        "no coordinator is running on {}; start one with `warpsweep serve`, or give --server",
        arguments.database);
  }
  if (arguments.recording.empty()) {
    // A wrong address is the user's to mend, whatever the state of the GPUs.
    Session(arguments, Coordinator::Role::kEdit).Call(v1::ListWorkersRequest());
    Exec(GpuWorkerCommand(arguments, address));
  }
  const auto device = MakeReplayDevice(LoadRecording(arguments));
  CatchStopSignals();
  const LeaseLoop loop(address, *device);
  Say(SourceText(device->Describe().environment()));
  return Stay(arguments, "Replaying for", address);
}

int ShowWorkers(const Arguments& arguments) {
  // Only a running coordinator has workers.
  Arguments running = arguments;
  running.server = RunningCoordinator(arguments);
  const auto list =
      Session(running, Coordinator::Role::kRead)
          .List(v1::ListWorkersRequest(), UINT32_MAX, [](auto& all) { return all.workers_size(); });
  std::vector<Row> rows{
      {"worker", "host", "gpu", "origin", "uuid", "pci", "driver", "compilers", "job"}};
  for (const v1::Worker& worker : list.workers()) {
    const v1::Environment& e = worker.environment();
    rows.push_back({std::to_string(worker.id()), worker.host(), GpuText(e), Word(e.origin()),
                    e.gpu().uuid(), e.gpu().pci_bus_id(), e.toolchain().driver(),
                    std::to_string(worker.compilers()),
                    worker.job_id() == 0 ? "idle" : std::to_string(worker.job_id())});
  }
  const std::string text = list.workers().empty() ? "There are no workers.\n" : Table(rows);
  Print(arguments.json ? JsonText(list) : text);
  return kExitDone;
}

}  // namespace warpsweep
