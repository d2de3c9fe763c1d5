#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include "cli/client/local_worker.h"
#include "cli/client/session.h"
#include "cli/commands/commands.h"
#include "cli/flags/job_spec.h"
#include "cli/print/render.h"
#include "cli/print/table.h"
#include "core/results/result.h"
#include "core/text.h"
#include "core/units.h"
#include "os/log.h"
#include "os/process.h"
#include "os/program.h"
#include "os/signals.h"
#include "proto/channel.h"
#include "worker/lease_loop.h"
#include "worker/replay/replay_device.h"

namespace warpsweep {
namespace {

struct ServeOptions {
  bool json = false;
  Coordinator::Options coordinator{.listen = fmt::format("127.0.0.1:{}", kDefaultPort)};
  std::string worker_timeout;
  std::string keep_samples = "90d";
  std::string cache_size;
  std::string log_format;
};

struct WorkOptions : ClientFlags, RecordingFlags, WorkerFlags {};

// Prints where a long-running command is at work.
void Announce(bool as_json, const std::string& doing, const std::string& address,
              const std::string& url = "") {
  google::protobuf::Struct json;
  (*json.mutable_fields())["address"].set_string_value(address);
  if (!url.empty()) (*json.mutable_fields())["http"].set_string_value(url);
  Print(as_json ? JsonText(json)
                : fmt::format("{} {}{}\n", doing, address, url.empty() ? "" : " and " + url));
  std::fflush(stdout);
}

int Serve(const ServeOptions& arguments) {
  SetLogFormat(arguments.log_format);
  Coordinator::Options options = arguments.coordinator;
  if (options.database.empty()) options.database = DefaultDatabase();
  if (!arguments.worker_timeout.empty())
    options.worker_seconds = ParseDuration(arguments.worker_timeout);
  if (Lower(Trim(arguments.keep_samples)) != "forever")
    options.keep_seconds = ParseDuration(arguments.keep_samples);
  if (!arguments.cache_size.empty())
    options.cache_bytes = ParseWhole("--cache-size", arguments.cache_size, 0, UINT32_MAX) << 20;
  if (options.worker_seconds < 1) throw BadInput("--worker-timeout must be at least 1s");
  // Every client holds a socket, and the usual soft limit is only 1,024.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  CatchStopSignals();
  const Coordinator coordinator(options);
  Announce(arguments.json, "Listening on", coordinator.address(), coordinator.http_url());
  while (!WaitForStop(60)) {
  }
  return kExitDone;
}

int Work(const WorkOptions& arguments) {
  SetLogFormat(arguments.log_format);
  CheckWorkerOptions(arguments, arguments);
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
    Exec(GpuWorkerCommand(arguments, address, arguments.credentials));
  }
  const auto device = MakeReplayDevice(LoadRecording(arguments));
  CatchStopSignals();
  LeaseLoop loop(address, *device, credentials);
  spdlog::info("{}", Printable(SourceText(device->Describe().environment()), 1000));
  Announce(arguments.json, "Replaying for", address);
  RunUntilStopped({&loop});
  return kExitDone;
}

int ShowWorkers(const ClientFlags& arguments) {
  // Only a running coordinator has workers.
  ClientFlags running = arguments;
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
      messages += fmt::format("Worker {}: {}\n", worker.id(), Hanging(worker.message()));
    if (worker.compile_only()) {
      rows.push_back(
          {std::to_string(worker.id()), worker.host(), "none", "", "", "", "", "", "",
           Word(worker.health()), std::to_string(worker.compilers()),
           worker.leases() == 0 ? "idle" : fmt::format("compiling {}", worker.leases())});
      continue;
    }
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

}  // namespace

void DeclareServe(Commands& commands) {
  commands.Add(
      {kServiceGroup, "serve", "Run a coordinator", "warpsweep serve --db fleet.db"}, Serve,
      [](Command& command, ServeOptions& o) {
        command.Database(o.json, o.coordinator.database)
            .Option("--listen", "ADDRESS", o.coordinator.listen,
                    "HOST:PORT, where 0 is any; default: 127.0.0.1:7421")
            .Option("--http", "ADDRESS", o.coordinator.http,
                    "HOST:PORT for the dashboard, and Prometheus's /metrics")
            .Repeated("--http-host", "NAME", o.coordinator.http_hosts,
                      "Another name that the dashboard answers to without TLS or tokens")
            .Option("--tls-cert", "FILE", o.coordinator.tls.cert, "Use TLS, with this certificate")
            .Option("--tls-key", "FILE", o.coordinator.tls.key, "That certificate's key")
            .Option("--tls-client-ca", "FILE", o.coordinator.tls.ca,
                    "Callers need a certificate from this")
            .Flag("--tokens", o.coordinator.tokens, "Callers need a token; see `warpsweep token`")
            .Flag("--insecure", o.coordinator.insecure,
                  "Allow an address beyond loopback without TLS and access control")
            .Logs(o.log_format)
            .Option("--worker-timeout", "TIME", o.worker_timeout,
                    "A silent worker loses its leases after this; default: 10s")
            .Option("--keep-samples", "TIME", o.keep_samples,
                    "How long ended jobs keep all their samples, or forever; default: 90d")
            .Option("--cache-size", "MIB", o.cache_size,
                    "What the fleet's compile cache is cut to; default: 4096")
            .Repeated("--reference-gpu", "MODEL", o.coordinator.reference_gpus,
                      "The model that answers for its architecture; default: the most measured");
      });
  commands.Add(
      {kServiceGroup, "worker", "Lend this machine's GPUs, or its cores, to a coordinator",
       "warpsweep worker --server localhost:7421"},
      Work, [](Command& command, WorkOptions& o) {
        command.Replay(o.recording)
            .RecordingNames(o)
            .Gpus(o)
            .Flag("--compile-only", o.compile_only,
                  "Use no GPU, and compile for the workers that have one")
            .Flag("--allow-unconfined", o.allow_unconfined,
                  "Compile users' code even without Landlock, and do not confine their launchers")
            .Flag("--allow-host-code", o.allow_host_code, "Run users' launchers, confined")
            .Logs(o.log_format);
      });
  commands.Add({kServiceGroup, "workers", "List a coordinator's workers", "warpsweep workers"},
               ShowWorkers);
}

}  // namespace warpsweep
