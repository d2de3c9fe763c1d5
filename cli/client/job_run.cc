#include "cli/client/job_run.h"

#include <csignal>

#include "cli/client/follow.h"
#include "cli/client/local_worker.h"
#include "cli/flags/job_spec.h"
#include "cli/flags/kernel_file.h"
#include "cli/print/render.h"
#include "cli/print/table.h"
#include "core/results/recording.h"
#include "core/results/result.h"
#include "core/text.h"
#include "core/units.h"
#include "kernels/registry.h"
#include "os/paths.h"
#include "os/process.h"
#include "os/program.h"
#include "os/signals.h"
#include "tunable/job.h"
#include "worker/lease_loop.h"
#include "worker/replay/replay_device.h"

namespace warpsweep {
namespace {

constexpr int kMaxRestarts = 3;

// The GPU worker of an embedded coordinator.
class EmbeddedWorker {
 public:
  EmbeddedWorker(std::vector<std::string> command, const std::filesystem::path& blobs)
      : command_(std::move(command)) {
    command_.insert(command_.end(), {"--embedded", "--blobs=" + blobs.string()});
    process_ = std::make_unique<Process>(Process::Options{.command = command_});
  }
  EmbeddedWorker(const EmbeddedWorker&) = delete;
  EmbeddedWorker& operator=(const EmbeddedWorker&) = delete;

  ~EmbeddedWorker() {
    process_->Signal(SIGINT);  // Its job has ended, so there is nothing to drain.
    process_->Wait(5);
  }

  // Gives its exit code, once it has ended.
  std::optional<int> Ended() { return process_->Wait(0); }

  // Starts it again if it has died, and returns false if it keeps dying.
  bool Revive() {
    if (!Ended()) return true;
    if (restarts_++ >= kMaxRestarts) return false;
    process_ = std::make_unique<Process>(Process::Options{.command = command_});
    return true;
  }

 private:
  std::vector<std::string> command_;
  std::unique_ptr<Process> process_;
  int restarts_ = 0;
};

int TuneReplay(const TuneOptions& arguments, Order order) {
  const std::optional<LoadedSpec> own = std::exchange(order.own, {});
  v1::JobSpec& spec = order.spec;
  v1::Recording recording =
      own ? LoadRecordingFor(own->spec.WithRanges({spec.params().begin(), spec.params().end()}),
                             arguments.Replayed())
          : LoadRecording(arguments.Replayed());
  if (own) spec.clear_params();  // They have chosen its rows.
  ProblemFlags asked = arguments;
  // The name has served to choose another tool's kernel.
  if (KindOf(recording.problem()) == KernelKind::kRecorded) asked.kernel.clear();
  const bool same =
      asked.kernel.empty() || Lower(Trim(asked.kernel)) == Lower(recording.problem().kernel());
  *spec.mutable_problem() =
      own ? recording.problem() : MakeProblem(asked, same ? recording.problem() : v1::Problem());
  spec.set_recording_sha256(recording.environment().recording_sha256());
  spec.clear_arch();
  spec.clear_gpu();
  const auto device = MakeReplayDevice(std::move(recording));
  const v1::RegisterRequest described = device->Describe();
  NormalizeJob(spec, *RecordedTunable(std::make_shared<v1::Plan>(described.coverage()),
                                      BuiltInTunable(spec.problem())));

  Session session(arguments, Coordinator::Role::kTune);
  const LeaseLoop worker(session.address(), *device, ReadCredentials(arguments.credentials));
  Say(SourceText(described.environment()));
  return PrintEnded(arguments, Venue{session}.Run(arguments, order));
}

}  // namespace

Order::Order(const JobFlags& arguments, bool replays)
    : own(ReadOwnKernel(arguments.kernel, replays ? SpecUse::kSpaceOnly : SpecUse::kRun)),
      spec(MakeJobSpec(arguments, own)) {}

void Order::Check(const std::string& arch) const {
  v1::JobSpec there = spec;
  if (!arch.empty()) there.set_arch(arch);
  CheckJob(there, own);
}

v1::Job SubmitSpec(Session& session, const OrderOptions& arguments, const Order& order,
                   const std::filesystem::path& lent) {
  if (order.own) Upload(session, *order.own, lent);
  v1::SubmitJobRequest request;
  *request.mutable_spec() = order.spec;
  request.set_fresh(arguments.fresh);
  request.set_idempotency_key(arguments.idempotency_key);
  const v1::SubmitJobResponse response = session.Call(request);
  if (response.resumed()) {
    Say(fmt::format("Resuming job {} after {} variants", response.job().id(),
                    FormatCount(Summary(response.job()).evaluated())));
  }
  if (!session.embedded() && response.lacks_worker())
    Say(fmt::format("Job {} is {}", response.job().id(), response.job().message()));
  return response.job();
}

v1::Job Venue::Run(const OrderOptions& arguments, const Order& order) const {
  const uint64_t id = SubmitSpec(session, arguments, order, lent).id();
  v1::Job job = Follow(session, id, give_up);
  if (job.id() == 0 || !HasEnded(job.state())) {
    v1::CancelJobRequest request;
    request.set_job_id(id);
    job = session.Call(request).job();
    if (!StopRequested()) Say("warpsweep: the GPU worker keeps dying");
  }
  return job;
}

int RunHere(const TuneOptions& arguments, const Order& order,
            std::function<int(const Venue&)> work) {
  if (!work) {
    work = [&](const Venue& venue) { return PrintEnded(arguments, venue.Run(arguments, order)); };
  }
  // `submit` cannot verify or profile, so these go to a coordinator that has the database.
  const bool joins = order.spec.has_verify() && !RunningCoordinator(arguments).empty();
  CheckWorkerOptions(arguments, arguments.Replayed(), joins || !arguments.server.empty());
  if (!arguments.recording.empty()) return TuneReplay(arguments, order);
  if (arguments.kernel.empty()) {
    throw BadInput("tune needs a kernel, as in `warpsweep tune scan`, or a recording to --replay");
  }
  if (arguments.server.empty() || order.own) order.Check();
  Session session(arguments, joins ? Coordinator::Role::kEdit : Coordinator::Role::kTune);
  CatchStopSignals();
  if (!session.embedded()) return work({session});

  const TempFolder lent;
  EmbeddedWorker worker(GpuWorkerCommand(arguments, session.address(), arguments.credentials),
                        lent.path());
  v1::ListWorkersResponse fleet;
  while ((fleet = session.Call(v1::ListWorkersRequest())).workers().empty()) {
    if (WaitForStop(0.01)) return kExitInterrupted;
    if (const auto code = worker.Ended()) {
      if (*code == kExitBadInput) return kExitBadInput;  // It has said why.
      Say("Without a working GPU, use --server to tune on another machine, or --replay a "
          "recording.");
      return kExitFailed;
    }
  }
  // The embedded worker registers GPUs of one model only, so the first stands for all. Ranges that
  // it cannot run would leave the job waiting for another.
  order.Check(fleet.workers(0).environment().gpu().arch());
  const char* doing = order.spec.verify().profile() ? "Profiling" : "Verifying";
  Say(std::string(order.spec.has_verify() ? doing : "Tuning") + " on " +
      GpuText(fleet.workers(0).environment()));
  return work({session, fleet.workers(0).environment().gpu().model(),
               [&] { return !worker.Revive(); }, lent.path()});
}

}  // namespace warpsweep
