#include "worker/gpu/run/runner_client.h"

#include <google/protobuf/util/message_differencer.h>
#include <unistd.h>

#include "core/error.h"
#include "core/results/result.h"

namespace warpsweep {
namespace {

constexpr double kStartSeconds = 120;
constexpr double kReferenceFactor = 3;  // A user's reference may be far slower than a variant.

// The gate holds the stream while launches queue behind it. Launches that block, or a shortened
// queue, would wait for it in vain.
std::vector<std::string> WithoutLaunchSettings(std::vector<std::string> environment) {
  std::erase_if(environment, [](const std::string& variable) {
    return variable.starts_with("CUDA_LAUNCH_BLOCKING=") ||
           variable.starts_with("CUDA_SCALE_LAUNCH_QUEUES=");
  });
  return environment;
}

std::vector<std::string> OwnEnvironment() {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  return environment;
}

// `first` is the limit until the runner's first word, and `later` that between its signs of
// progress.
Link::Outcome Await(Process& runner, link::RunReply& reply, double first, double later) {
  Link::Outcome outcome = runner.link().Receive(reply, first);
  while (outcome == Link::Outcome::kReceived && reply.working()) {
    reply.Clear();
    outcome = runner.link().Receive(reply, later);
  }
  return outcome;
}

// Awaits a reply in which no variant has a part, so any failure is thrown.
link::RunReply Expect(Process& runner, double reference_seconds = kStartSeconds) {
  link::RunReply reply;
  const Link::Outcome outcome = Await(runner, reply, kStartSeconds, reference_seconds);
  if (outcome == Link::Outcome::kTimedOut) {
    throw Failed(
        "the GPU's runner gave no answer; a reference, or the base in its place, has {:g} s",
        reference_seconds);
  }
  if (outcome == Link::Outcome::kClosed) throw Failed("the GPU's runner {}", runner.End());
  if (!reply.error().empty()) throw Failed("{}", reply.error());
  return reply;
}

}  // namespace

link::RunReply ProbeGpus(const std::filesystem::path& program) {
  Process probe({.command = {program, "runner"}});
  return Expect(probe);
}

RunnerClient::RunnerClient(Options options) : options_(std::move(options)) { Start(); }

void RunnerClient::Start() {
  process_.reset();  // The old runner ends first, so that the GPU never holds two.
  prepared_ = false;
  cell_.reset();
  Process::Options runner{.command = {options_.program, "runner", std::to_string(options_.device)}};
  if (wanted_.host_code()) {
    cell_ =
        std::make_unique<LauncherCell>(options_.cache, options_.host_code == HostCode::kConfined);
    runner = cell_->Command(options_.program, options_.uuid);
  }
  runner.environment = WithoutLaunchSettings(runner.environment.value_or(OwnEnvironment()));
  process_ = std::make_unique<Process>(runner);
}

void RunnerClient::Send(link::RunRequest request) {
  if (cell_) cell_->Admit(request);
  process_->link().Send(request);
}

link::RunReply RunnerClient::SendPrepare() {
  link::RunRequest request;
  *request.mutable_prepare() = wanted_;
  prepared_ = false;
  Send(std::move(request));
  try {
    link::RunReply reply = Expect(*process_, kReferenceFactor * options_.limit_seconds);
    prepared_ = !reply.has_unfit();
    warnings_ = ToVector(reply.warnings());
    return reply;
  } catch (const Error& error) {
    const std::string output = cell_ ? cell_->Output() : "";
    Start();
    if (output.empty()) throw;
    throw Failed("{}, after it printed:\n{}", error.what(), output);
  }
}

v1::Calibration RunnerClient::Calibrate() {
  wanted_.Clear();
  if (!process_ || process_->Wait(0) || cell_) Start();
  link::RunRequest request;
  request.set_calibrate(true);
  prepared_ = false;
  process_->link().Send(request);
  try {
    return Expect(*process_).calibration();
  } catch (const Error&) {
    Start();
    throw;
  }
}

gpu::Spin RunnerClient::Spin(double seconds) {
  if (!process_ || process_->Wait(0)) Start();
  link::RunRequest request;
  request.set_spin_seconds(seconds);
  process_->link().Send(request);
  try {
    const link::RunReply reply = Expect(*process_);
    return {reply.lost_share(), reply.under_mps()};
  } catch (const Error&) {
    Start();
    throw;
  }
}

std::optional<v1::Unfit> RunnerClient::Prepare(const link::Prepare& prepare) {
  if (prepare.host_code() && options_.host_code == HostCode::kRefused)
    throw Failed("this worker runs no launcher; start it with --allow-host-code");
  using google::protobuf::util::MessageDifferencer;
  const link::Prepare last = std::exchange(wanted_, prepare);
  const bool isolates = (cell_ || prepare.host_code()) &&
                        !MessageDifferencer::Equals(prepare.problem(), last.problem());
  if (!process_ || process_->Wait(0) || isolates) Start();
  if (prepared_ && MessageDifferencer::Equals(prepare, last)) return {};
  const link::RunReply reply = SendPrepare();
  return reply.has_unfit() ? std::optional(reply.unfit()) : std::nullopt;
}

link::RunReply RunnerClient::AwaitStep(const link::Step& step) {
  const double launches =
      static_cast<double>(Elements(step.workload())) / 0x1p28 * std::max(1U, step.samples() / 8);
  const double limit = options_.limit_seconds * std::max(1.0, launches);
  link::RunReply reply;
  const Link::Outcome outcome = Await(*process_, reply, limit, limit);
  if (outcome == Link::Outcome::kTimedOut) {
    *reply.mutable_failure() = MakeFailure(v1::VARIANT_STATUS_TIMED_OUT,
                                           fmt::format("it did not finish in {:g} s", limit));
  } else if (outcome == Link::Outcome::kClosed) {
    *reply.mutable_failure() =
        MakeFailure(v1::VARIANT_STATUS_CRASHED, "the runner " + process_->End());
  } else if (!reply.error().empty() && cell_) {
    // A launcher can leave the runner without memory, or spoil it in any other way.
    *reply.mutable_failure() = MakeFailure(v1::VARIANT_STATUS_CRASHED, reply.error());
  } else if (!reply.error().empty()) {
    Start();
    throw Failed("{}", reply.error());
  }
  if (reply.has_failure() && cell_) reply.mutable_failure()->set_log(cell_->Output());
  return reply;
}

std::vector<link::RunReply> RunnerClient::Run(const link::RunRequest& request) {
  if (!process_ || process_->Wait(0)) Start();
  if (!prepared_ && SendPrepare().has_unfit()) throw Failed("the GPU has run short of memory");
  Send(request);
  std::vector<link::RunReply> replies;
  for (const link::Step& step : request.steps()) {
    const link::RunReply& reply = replies.emplace_back(AwaitStep(step));
    if (reply.has_failure()) break;
  }
  const link::RunReply& last =
      replies.empty() ? link::RunReply::default_instance() : replies.back();
  if (last.worn() || (last.has_failure() && !last.unharmed())) Start();
  return replies;
}

}  // namespace warpsweep
