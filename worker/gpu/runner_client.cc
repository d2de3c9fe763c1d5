#include "worker/gpu/runner_client.h"

#include <google/protobuf/util/message_differencer.h>

#include "core/error.h"
#include "core/result.h"

namespace warpsweep {
namespace {

constexpr double kStartSeconds = 120;
constexpr double kReferenceFactor = 3;  // A user's reference may be far slower than a variant.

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

// For a reply in which no variant has a part.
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
  process_.reset();  // First, so that the GPU never holds two.
  prepared_ = false;
  process_ = std::make_unique<Process>(
      Process::Options{.command = {options_.program, "runner", std::to_string(options_.device)}});
}

link::RunReply RunnerClient::SendPrepare() {
  link::RunRequest request;
  *request.mutable_prepare() = wanted_;
  prepared_ = false;
  process_->link().Send(request);
  try {
    link::RunReply reply = Expect(*process_, kReferenceFactor * options_.limit_seconds);
    prepared_ = !reply.has_unfit();
    return reply;
  } catch (const Error&) {
    Start();
    throw;
  }
}

v1::Calibration RunnerClient::Calibrate() {
  if (!process_ || process_->Wait(0)) Start();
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

const link::Prepare& RunnerClient::Release() {
  process_.reset();
  return wanted_;
}

std::optional<v1::Unfit> RunnerClient::Prepare(const link::Prepare& prepare) {
  if (!process_ || process_->Wait(0)) Start();
  if (prepared_ && google::protobuf::util::MessageDifferencer::Equals(prepare, wanted_)) return {};
  wanted_ = prepare;
  const link::RunReply reply = SendPrepare();
  return reply.has_unfit() ? std::optional(reply.unfit()) : std::nullopt;
}

std::vector<link::RunReply> RunnerClient::Run(const link::RunRequest& request) {
  if (!process_ || process_->Wait(0)) Start();
  if (!prepared_ && SendPrepare().has_unfit()) throw Failed("the GPU has run short of memory");
  process_->link().Send(request);
  std::vector<link::RunReply> replies;
  for (const link::Step& step : request.steps()) {
    const double launches =
        static_cast<double>(Elements(step.workload())) / 0x1p28 * std::max(1U, step.samples() / 8);
    const double limit = options_.limit_seconds * std::max(1.0, launches);
    link::RunReply& reply = replies.emplace_back();
    const Link::Outcome outcome = Await(*process_, reply, limit, limit);
    if (outcome == Link::Outcome::kTimedOut) {
      *reply.mutable_failure() = MakeFailure(v1::VARIANT_STATUS_TIMED_OUT,
                                             fmt::format("it did not finish in {:g} s", limit));
    } else if (outcome == Link::Outcome::kClosed) {
      *reply.mutable_failure() =
          MakeFailure(v1::VARIANT_STATUS_CRASHED, "the runner " + process_->End());
    } else if (!reply.error().empty()) {
      Start();
      throw Failed("{}", reply.error());
    }
    if (reply.has_failure()) {
      if (!reply.unharmed()) Start();
      break;
    }
  }
  return replies;
}

}  // namespace warpsweep
