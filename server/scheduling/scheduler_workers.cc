// The scheduler's side of the workers' protocol.

#include <absl/cleanup/cleanup.h>
#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "core/error.h"
#include "core/interrupt.h"
#include "core/results/result.h"
#include "core/text.h"
#include "db/jobs.h"
#include "db/results.h"
#include "proto/channel.h"
#include "server/fleet/fleet_health.h"
#include "server/scheduling/report_check.h"
#include "server/scheduling/scheduler.h"

namespace warpsweep {
namespace {

constexpr uint32_t kMaxCompilers = 1024;

}  // namespace

void Scheduler::Wake(uint64_t worker) {
  for (auto [poll, end] = polls_.equal_range(worker); poll != end; ++poll) poll->second->Signal();
}

void Scheduler::WakeFor(const ActiveJob& job) {
  const uint64_t id = job.job().id();
  for (const auto& [worker_id, poll] : polls_) {
    const auto found = workers_.find(worker_id);
    if (found == workers_.end()) continue;
    // A worker that is busy with another job chooses anew when it next reports.
    const WorkerRecord& worker = found->second;
    if (worker.lender == id || worker.job == id ||
        (job.Wants(worker) && jobs_.LenderOf(worker) == nullptr))
      poll->Signal();
  }
}

void Scheduler::WakeAll() {
  for (const auto& [worker, poll] : polls_) poll->Signal();
}

WorkerRecord& Scheduler::FindWorker(uint64_t id) {
  const auto found = workers_.find(id);
  if (found == workers_.end()) throw NotFound("worker {} is not registered", id);
  return found->second;
}

v1::RegisterResponse Scheduler::Register(v1::RegisterRequest request, const std::string& token) {
  if (request.protocol_version() != kProtocolVersion) {
    throw BadInput(
        "the worker speaks protocol {}, and the coordinator {}; use one release for both",
        request.protocol_version(), kProtocolVersion);
  }
  const v1::Origin origin = request.has_coverage() ? v1::ORIGIN_REPLAYED : v1::ORIGIN_MEASURED;
  if (request.environment().origin() != origin || request.environment().gpu().model().empty() ||
      request.compilers() > kMaxCompilers) {
    throw BadInput(
        "a worker needs a GPU model, at most {} compilers, and the origin replayed with a "
        "coverage or measured without",
        kMaxCompilers);
  }
  WorkerRecord worker{.info = std::make_shared<const v1::RegisterRequest>(std::move(request))};
  store_.Write([&](db::Connection& db) {
    worker.environment_id = db::RegisterEnvironment(db, worker.environment());
  });
  worker.id = store_.NewNumber();
  worker.token = token;
  worker.last_seen = clock_.Steady();
  worker.calibration_due = !worker.replays();
  spdlog::info("worker {} has joined with {}", worker.id,
               Printable(worker.environment().gpu().model(), 80));
  v1::RegisterResponse response;
  response.set_worker_id(worker.id);
  const absl::MutexLock lock(&mutex_);
  workers_[response.worker_id()] = std::move(worker);
  return response;
}

void Scheduler::RenewEnvironment(const v1::Environment& gone) {
  const v1::Environment* latest = nullptr;
  for (const auto& [id, worker] : workers_) {
    const v1::Environment& card = worker.environment();
    if (card.origin() == gone.origin() && card.gpu().model() == gone.gpu().model()) latest = &card;
  }
  if (latest == nullptr || ToolchainChanges(gone.toolchain(), latest->toolchain()).empty()) return;
  // If this is lost, the next worker to register puts it right.
  store_.Enqueue([card = *latest](db::Connection& db) { db::RegisterEnvironment(db, card); });
}

void Scheduler::Drop(uint64_t worker, bool died) {
  const auto gone = workers_.extract(worker);
  if (!gone) return;
  const v1::Environment& card = gone.mapped().environment();
  RenewEnvironment(card);
  if (options_.adopt_jobs) absences_.Add(card, clock_.Steady() + options_.worker_seconds);
  jobs_.AdvanceAll([&](ActiveJob& job) { job.Forget(worker, died); });
  WakeAll();
}

void Scheduler::Leave(uint64_t worker) {
  spdlog::info("worker {} has left", worker);
  {
    const absl::MutexLock lock(&mutex_);
    Drop(worker, false);
  }
  store_.Flush();
}

std::vector<v1::Worker> Scheduler::ListWorkers() {
  const absl::MutexLock lock(&mutex_);
  std::vector<v1::Worker> list = DescribeWorkers(workers_);
  for (v1::Worker& worker : list) {
    const uint64_t id = worker.id();
    worker.set_leases(static_cast<uint32_t>(Held(id).size()));
    if (const ActiveJob* job = jobs_.LenderOf(FindWorker(id))) worker.set_job_id(job->job().id());
  }
  return list;
}

std::vector<v1::Worker> Scheduler::ListAllWorkers() {
  std::vector<v1::Worker> list = ListWorkers();
  for (v1::Worker& worker : compiles_.ListWorkers()) {
    const auto suits = [&](const v1::Worker& other) {
      return !other.compile_only() && VersionsOf(other.environment().toolchain()) ==
                                          VersionsOf(worker.environment().toolchain());
    };
    if (!list.empty() && !list.front().compile_only() && std::ranges::none_of(list, suits))
      worker.set_message(
          "it gets no work, since no GPU worker has its versions of NVRTC, nvcc and CCCL");
    list.push_back(std::move(worker));
  }
  std::ranges::sort(list, {}, &v1::Worker::id);
  return list;
}

uint32_t Scheduler::ShareOfFarm(const WorkerRecord& worker) {
  const uint32_t compilers =
      worker.replays() ? 0 : compiles_.Compilers(worker.environment().toolchain());
  if (compilers == 0) return 0;
  const auto sharers =
      static_cast<uint32_t>(std::ranges::count_if(workers_, [&](const auto& other) {
        const bool alike =
            other.second.environment().gpu().model() == worker.environment().gpu().model();
        return !other.second.replays() && (alike || other.second.job != 0);
      }));
  return (compilers + sharers - 1) / sharers;
}

void Scheduler::CalibrateAll() {
  const absl::MutexLock lock(&mutex_);
  for (auto& [id, worker] : workers_) worker.calibration_due = !worker.replays();
  WakeAll();
}

void Scheduler::TakeCalibration(const v1::ReportCalibrationRequest& request) {
  const v1::Calibration& card = request.calibration();
  if (request.error().empty() &&
      !AreValidTimes({card.copy_gb_per_second(), card.triad_gb_per_second()}))
    throw BadInput("a calibration needs an error, or bandwidths that are positive and finite");
  const absl::MutexLock lock(&mutex_);
  WorkerRecord& worker = FindWorker(request.worker_id());
  worker.calibration_due = worker.calibration_asked = false;
  worker.calibration_error = Printable(request.error(), 4096);
  if (!request.has_calibration()) return;
  *worker.calibration.emplace(card).mutable_measure_time() =
      google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(absl::ToUnixMicros(clock_.Wall()));
}

std::vector<uint64_t> Scheduler::Held(uint64_t worker) {
  const auto found = workers_.find(worker);
  const ActiveJob* job = found == workers_.end() ? nullptr : jobs_.LenderOf(found->second);
  return job == nullptr ? std::vector<uint64_t>() : job->SearchHeldBy(worker)->Held(worker);
}

bool Scheduler::Leases(const std::string& token, const std::string& blob) {
  const absl::MutexLock lock(&mutex_);
  return std::ranges::any_of(workers_, [&](const auto& entry) {
    mutex_.AssertHeld();
    const auto& [id, worker] = entry;
    const ActiveJob* job = worker.token == token ? jobs_.LenderOf(worker) : nullptr;
    return job != nullptr && std::ranges::count(job->SearchHeldBy(id)->blobs(), blob) > 0;
  });
}

Offer Scheduler::OfferTo(WorkerRecord& worker) {
  if (worker.draining) return {};
  const bool busy = jobs_.LenderOf(worker) != nullptr;
  Offer offer;
  bool taken = false;
  const auto ask = [&](ActiveJob& job) {
    mutex_.AssertHeld();
    const uint64_t id = job.job().id();
    ActiveSearch* search = job.SearchFor(worker, workers_, absences_, offer);
    if (search == nullptr) {
      taken = !offer.empty();
    } else if (!busy || worker.lender == id) {
      offer = search->OfferTo(worker);
      taken = busy || !offer.empty();
      if (taken) worker.lender = id;
    } else {
      // A job that comes first has work, so the worker finishes what it holds and then moves over.
      taken = search->HasWorkFor(worker.id);
    }
    if (!taken) return;
    worker.job = id;
    worker.owner = job.job().owner();
  };
  shares_.TryInOrder(worker, workers_, jobs_.all(), [&](uint64_t job) {
    mutex_.AssertHeld();
    jobs_.Advance(job, ask);
    return taken;
  });
  if (!busy && !taken) worker.job = 0;
  return offer;
}

Store::Receipt Scheduler::RunChore(uint64_t job, Chore chore) {
  Chore::Finish finish;
  mutex_.Unlock();
  try {
    const InterruptScope until_stopped(stopping_.get_token());
    const InterruptScope until_abandoned(chore.stop);
    finish = std::exchange(chore.work, {})();
  } catch (const Interrupted&) {
    finish = [] {};
  } catch (const std::exception&) {
    finish = [error = std::current_exception()] { std::rethrow_exception(error); };
  }
  mutex_.Lock();
  if (chore.stop.stop_requested()) return {};
  return jobs_.Advance(job, [&](ActiveJob& owner) {
    // The time of the chore counts while the job still knows that it is under way.
    owner.Tick(clock_.Steady(), options_.worker_seconds);
    if (!chore.stop.stop_requested()) finish();
  });
}

v1::PollResponse Scheduler::Poll(const v1::PollRequest& request) {
  const uint64_t id = request.worker_id();
  std::set<uint64_t> claimed(request.held().begin(), request.held().end());
  const absl::MutexLock lock(&mutex_);
  WorkerRecord& caller = FindWorker(id);
  caller.last_seen = clock_.Steady();
  caller.draining = request.draining();
  caller.farm_share = ShareOfFarm(caller);
  const double deadline = caller.last_seen + std::min(1.0, options_.worker_seconds / 4);
  std::erase_if(caller.reported, [&](uint64_t lease) { return !claimed.contains(lease); });
  for (const uint64_t lease : Held(id)) {
    // The answer that carried it was lost.
    if (!claimed.contains(lease)) jobs_.LenderOf(caller)->SearchHeldBy(id)->TakeBack(lease);
  }
  absl::CondVar woken;
  const auto place = polls_.emplace(id, &woken);
  const absl::Cleanup leave = [&] {
    mutex_.AssertHeld();
    polls_.erase(place);
  };
  v1::PollResponse response;
  for (bool late = false; !stopping_.stop_requested(); late = clock_.Steady() >= deadline) {
    // The worker may have left while the lock was released.
    WorkerRecord& worker = FindWorker(id);
    Offer offer = late ? Offer() : OfferTo(worker);
    if (offer.chore) {
      RunChore(worker.job, std::move(*offer.chore));
      FindWorker(id).last_seen = clock_.Steady();
      continue;
    }
    for (v1::Lease& lease : offer.leases) *response.add_leases() = std::move(lease);
    const std::vector<uint64_t> held = Held(id);
    for (const uint64_t lease : claimed) {
      if (std::ranges::count(held, lease) == 0 && std::ranges::count(worker.reported, lease) == 0)
        response.add_revoked(lease);
    }
    response.set_calibrate(worker.calibration_due && !worker.draining);
    const bool asks = response.calibrate() && !std::exchange(worker.calibration_asked, true);
    if (late || asks || !response.leases().empty() || !response.revoked().empty() ||
        (request.draining() && held.empty()))
      break;
    woken.WaitWithTimeout(&mutex_, absl::Seconds(deadline - clock_.Steady()));
  }
  return response;
}

v1::ReportResponse Scheduler::Report(v1::ReportRequest report) {
  const uint64_t id = report.worker_id();
  const uint64_t lease = report.lease_id();
  const auto shared = std::make_shared<v1::ReportRequest>(std::move(report));
  ActiveSearch::Acceptance acceptance;
  Store::Receipt written;
  {
    const absl::MutexLock lock(&mutex_);
    const uint64_t lender = workers_.contains(id) ? FindWorker(id).lender : 0;
    jobs_.Advance(lender,
                  [&](ActiveJob& job) { job.Tick(clock_.Steady(), options_.worker_seconds); });
    if (std::ranges::count(Held(id), lease) > 0) {
      WorkerRecord& worker = FindWorker(id);
      CheckReport(jobs_.LenderOf(worker)->SearchHeldBy(id)->LeaseOf(lease), *shared);
      written = jobs_.Advance(lender, [&](ActiveJob& job) {
        mutex_.AssertHeld();
        acceptance = job.SearchHeldBy(id)->Accept(worker, shared);
        // In both cases the work is queued again.
        if (!acceptance.stored || !shared->confirm().disturbance().empty()) WakeFor(job);
      });
      metrics_.CountReport(*shared);
      worker.lease_error = shared->error();
      if (acceptance.stored) worker.reported.push_back(lease);
      if (acceptance.chore) RunChore(lender, std::move(*acceptance.chore));
      Wake(id);
    }
  }
  // The worker's Poll can take new leases while this call waits for the disk.
  if (written.valid()) written.wait();
  v1::ReportResponse response;
  response.set_accepted((acceptance.stored && !FailureOf(written)) ||
                        store_.Read([&](db::Connection& db) { return db::HasReport(db, lease); }));
  return response;
}

}  // namespace warpsweep
