#include "worker/lease_loop.h"

#include <spdlog/spdlog.h>

#include <atomic>
#include <list>
#include <thread>

#include "core/error.h"
#include "os/paths.h"
#include "proto/channel.h"
#include "warpsweep/v1/worker_service.grpc.pb.h"
#include "worker/blob_fetcher.h"
#include "worker/executor.h"

namespace warpsweep {
namespace {

using namespace std::chrono_literals;

constexpr auto kCallLimit = 30s;
constexpr auto kRetryPause = 200ms;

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
  Impl(const std::string& address, Device& device)
      : stub_(v1::WorkerService::NewStub(Dial(address))),
        registration_(device.Describe()),
        fetcher_(*stub_, device.BlobFolder()),
        executor_(device, std::bind_front(&BlobFetcher::Fetch, &fetcher_)) {
    registration_.set_protocol_version(kProtocolVersion);
    registration_.set_host(HostName());
    if (const grpc::Status status = Register({}); !status.ok()) {
      throw Failed("{} refused this worker: {}", address, status.error_message());
    }
    poller_ = std::jthread([this](const std::stop_token& stop) { Serve(stop); });
  }

 private:
  // One lease under way.
  struct Task {
    uint64_t lease_id = 0;
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  grpc::Status Register(const std::stop_token& stop) {
    v1::RegisterResponse response;
    grpc::Status status = Stoppable(
        stop, [&](auto* call) { return stub_->Register(call, registration_, &response); });
    if (status.ok()) {
      worker_id_ = response.worker_id();
      spdlog::info("{} registered as worker {}", registration_.environment().gpu().model(),
                   worker_id_);
    }
    return status;
  }

  grpc::Status Poll(const std::stop_token& stop) {
    tasks_.remove_if([](const Task& task) { return task.done.load(); });
    v1::PollRequest request;
    request.set_worker_id(worker_id_);
    for (const Task& task : tasks_) {
      if (!task.thread.get_stop_token().stop_requested()) request.add_held(task.lease_id);
    }
    v1::PollResponse response;
    grpc::Status status =
        Stoppable(stop, [&](auto* call) { return stub_->Poll(call, request, &response); });
    for (Task& task : tasks_) {
      if (std::ranges::count(response.revoked(), task.lease_id) > 0) task.thread.request_stop();
    }
    for (const v1::Lease& lease : response.leases()) {
      Task& task = tasks_.emplace_back();
      task.lease_id = lease.id();
      task.thread = std::jthread([this, &task, lease, id = worker_id_](const std::stop_token& end) {
        Work(lease, id, end);
        task.done = true;
      });
    }
    return status;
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
  }

  std::unique_ptr<v1::WorkerService::Stub> stub_;
  v1::RegisterRequest registration_;
  BlobFetcher fetcher_;
  Executor executor_;
  // After construction, only the poller touches these two.
  uint64_t worker_id_ = 0;
  std::list<Task> tasks_;
  std::jthread poller_;
};

LeaseLoop::LeaseLoop(const std::string& address, Device& device)
    : impl_(std::make_unique<Impl>(address, device)) {}

LeaseLoop::~LeaseLoop() = default;

}  // namespace warpsweep
