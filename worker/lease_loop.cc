#include "worker/lease_loop.h"

#include <spdlog/spdlog.h>

#include <atomic>
#include <csignal>
#include <list>
#include <thread>

#include "core/error.h"
#include "os/clock.h"
#include "os/paths.h"
#include "os/signals.h"
#include "proto/channel.h"
#include "warpsweep/v1/worker_service.grpc.pb.h"
#include "worker/blob_fetcher.h"
#include "worker/executor.h"
#include "worker/refusal.h"

namespace warpsweep {
namespace {

using namespace std::chrono_literals;

constexpr auto kCallLimit = 30s;
constexpr auto kRetryPause = 200ms;
constexpr double kDrainSeconds = 25;  // Kubernetes and Slurm kill after 30 seconds.

// Makes a call that `stop` cancels.
template <typename Call>
grpc::Status Stoppable(const std::stop_token& stop, const Call& call) {
  const auto context = CallContext(kCallLimit);
  const std::stop_callback cancel(stop, [&] { context->TryCancel(); });
  return call(context.get());
}

}  // namespace

class LeaseLoop::Impl {
 public:
  Impl(const std::string& address, Device& device, const Credentials& credentials)
      : stub_(v1::WorkerService::NewStub(Dial(address, credentials))),
        registration_(device.Describe()),
        fetcher_(*stub_, device.BlobFolder()),
        executor_(device, std::bind_front(&BlobFetcher::Fetch, &fetcher_)) {
    registration_.set_protocol_version(kProtocolVersion);
    registration_.set_host(HostName());
    if (const grpc::Status status = Register({}); !status.ok())
      throw RefusalOfWorker(address, status);
    poller_ = std::jthread([this](const std::stop_token& stop) { Serve(stop); });
  }

  std::atomic<bool> draining = false;
  std::atomic<bool> drained = false;

 private:
  // Runs one lease, or a calibration.
  struct Task {
    uint64_t lease_id = 0;  // This is 0 for a calibration.
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  grpc::Status Register(const std::stop_token& stop) {
    v1::RegisterResponse response;
    grpc::Status status = Stoppable(
        stop, [&](auto* call) { return stub_->Register(call, registration_, &response); });
    if (status.ok()) {
      worker_id_ = response.worker_id();
      removals_ = 0;
      spdlog::info("{} registered as worker {}", registration_.environment().gpu().model(),
                   worker_id_);
    }
    return status;
  }

  grpc::Status Poll(const std::stop_token& stop) {
    v1::PollRequest request;
    request.set_worker_id(worker_id_);
    request.set_draining(draining);
    request.set_removals(removals_);
    for (const Task& task : tasks_) {
      if (task.lease_id != 0 && !task.thread.get_stop_token().stop_requested())
        request.add_held(task.lease_id);
    }
    v1::PollResponse response;
    grpc::Status status =
        Stoppable(stop, [&](auto* call) { return stub_->Poll(call, request, &response); });
    for (Task& task : tasks_) {
      if (std::ranges::count(response.revoked(), task.lease_id) > 0) task.thread.request_stop();
    }
    for (const std::string& sha256 : response.removed_blobs()) fetcher_.Remove(sha256);
    removals_ = std::max(removals_, response.removals());
    if (response.calibrate() && std::ranges::count(tasks_, 0, &Task::lease_id) == 0)
      Start(0, std::bind_front(&Impl::Calibrate, this, worker_id_));
    for (const v1::Lease& lease : response.leases())
      Start(lease.id(), std::bind_front(&Impl::Work, this, lease, worker_id_));
    return status;
  }

  void Start(uint64_t lease_id, std::function<void(const std::stop_token&)> work) {
    Task& task = tasks_.emplace_back();
    task.lease_id = lease_id;
    task.thread = std::jthread([&task, run = std::move(work)](const std::stop_token& stop) {
      run(stop);
      task.done = true;
    });
  }

  // If the report is lost, the coordinator asks again.
  void Calibrate(uint64_t worker_id, const std::stop_token& stop) {
    v1::ReportCalibrationRequest report = executor_.Calibrate();
    report.set_worker_id(worker_id);
    v1::ReportCalibrationResponse response;
    (void)Stoppable(stop,
                    [&](auto* call) { return stub_->ReportCalibration(call, report, &response); });
  }

  void Work(const v1::Lease& lease, uint64_t worker_id, const std::stop_token& stop) {
    v1::ReportRequest report = executor_.Execute(lease, stop);
    report.set_worker_id(worker_id);
    while (!stop.stop_requested()) {
      v1::ReportResponse response;
      const grpc::Status status =
          Stoppable(stop, [&](auto* call) { return stub_->Report(call, report, &response); });
      if (report.has_error()) spdlog::info("lease {} failed: {}", lease.id(), report.error());
      if (status.ok()) return;
      if (status.error_code() != grpc::UNAVAILABLE && status.error_code() != grpc::CANCELLED &&
          status.error_code() != grpc::DEADLINE_EXCEEDED) {
        if (report.has_error()) return;
        report.set_error("its report was refused: " + status.error_message());
      }
      std::this_thread::sleep_for(kRetryPause);
    }
  }

  void StopTasks() {
    for (Task& task : tasks_) task.thread.request_stop();
  }

  void Serve(const std::stop_token& stop) {
    bool complained = false;
    while (!stop.stop_requested()) {
      tasks_.remove_if([](const Task& task) { return task.done.load(); });
      if (draining && tasks_.empty()) break;
      grpc::Status status = Poll(stop);
      if (status.error_code() == grpc::NOT_FOUND) {
        StopTasks();
        status = Register(stop);
      }
      if (status.ok() || stop.stop_requested()) {
        complained = false;
        continue;
      }
      if (!std::exchange(complained, true)) {
        spdlog::warn("lost the coordinator ({}); trying again", status.error_message());
      }
      std::this_thread::sleep_for(kRetryPause);
    }
    StopTasks();
    v1::LeaveRequest request;
    request.set_worker_id(worker_id_);
    v1::LeaveResponse response;
    // If this fails, the leases expire instead.
    (void)stub_->Leave(CallContext(1s).get(), request, &response);
    tasks_.clear();
    drained = true;
  }

  std::unique_ptr<v1::WorkerService::Stub> stub_;
  v1::RegisterRequest registration_;
  BlobFetcher fetcher_;
  Executor executor_;
  // After construction, only the poller touches these three.
  uint64_t worker_id_ = 0;
  uint64_t removals_ = 0;
  std::list<Task> tasks_;
  std::jthread poller_;
};

LeaseLoop::LeaseLoop(const std::string& address, Device& device, const Credentials& credentials)
    : impl_(std::make_unique<Impl>(address, device, credentials)) {}

LeaseLoop::~LeaseLoop() = default;

void LeaseLoop::Drain() { impl_->draining = true; }

bool LeaseLoop::drained() const { return impl_->drained; }

void RunUntilStopped(const std::vector<LeaseLoop*>& loops) {
  while (!WaitForStop(60)) {
  }
  if (StopSignal() != SIGTERM) return;
  spdlog::info("finishing the leases in hand, for {:g} s at most", kDrainSeconds);
  for (LeaseLoop* loop : loops) loop->Drain();
  for (const double end = SteadySeconds() + kDrainSeconds;
       SteadySeconds() < end && StopSignal() == SIGTERM &&
       !std::ranges::all_of(loops, &LeaseLoop::drained);) {
    std::this_thread::sleep_for(10ms);
  }
}

}  // namespace warpsweep
