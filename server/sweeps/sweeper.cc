#include "server/sweeps/sweeper.h"

#include <google/protobuf/util/message_differencer.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "core/error.h"
#include "core/interrupt.h"
#include "core/results/result.h"
#include "core/text.h"
#include "db/sweeps.h"
#include "os/pause.h"
#include "server/planning/load_tunable.h"
#include "server/sweeps/cron.h"
#include "tunable/job.h"

namespace warpsweep {
namespace {

constexpr double kStepSeconds = 0.05;
constexpr double kRetrySeconds = 5;
constexpr double kScheduleCheckSeconds = 1;
constexpr absl::Duration kToleratedStepBack = absl::Minutes(10);
constexpr double kDefaultThreshold = 0.03;
constexpr double kMaxWindowSeconds = 30 * 86400;
constexpr size_t kMaxSweepNameBytes = 64;
constexpr int kMaxGpus = 64;

}  // namespace

std::string SweepName(const std::string& given) { return Lower(Trim(given)); }

v1::Sweep NormalizeSweep(v1::Sweep sweep) {
  sweep.set_name(SweepName(sweep.name()));
  const std::string& name = sweep.name();
  const auto plain = [](char c) { return IsWordPart(c) || c == '-' || c == '.'; };
  if (name.empty() || name.size() > kMaxSweepNameBytes || !IsWordPart(name[0]) ||
      !std::ranges::all_of(name, plain)) {
    throw BadInput("{} cannot name a sweep; use up to {} letters, digits, _, and inner - and .",
                   Quote(name), kMaxSweepNameBytes);
  }
  sweep.set_time_zone(Cron(sweep.schedule(), sweep.time_zone()).zone());
  sweep.set_schedule(Trim(sweep.schedule()));
  if (!(sweep.window_seconds() > 0 && sweep.window_seconds() <= kMaxWindowSeconds))
    throw BadInput("a sweep needs a window of at most 30 days, such as 4h");
  if (!sweep.has_threshold()) sweep.set_threshold(kDefaultThreshold);
  if (!(sweep.threshold() >= 0 && sweep.threshold() < 1))
    throw BadInput("a threshold of {:g}% is out of range; give 0 to under 100%",
                   sweep.threshold() * 100);
  if (sweep.jobs().empty() || sweep.jobs_size() > Sweeper::kMaxJobs ||
      sweep.gpus_size() > kMaxGpus) {
    throw BadInput("a sweep needs 1 to {} problems, and at most {} GPU models", Sweeper::kMaxJobs,
                   kMaxGpus);
  }
  std::set<std::string> seen;
  for (const v1::JobSpec& spec : sweep.jobs()) {
    if (!seen.insert(ProblemName(spec.problem()) + spec.problem().spec_sha256()).second)
      throw BadInput("the sweep has {} twice; keep one", Quote(ProblemName(spec.problem())));
  }
  for (std::string& gpu : *sweep.mutable_gpus()) {
    gpu = Printable(Trim(gpu), 256);
    if (gpu.empty()) throw BadInput("a GPU model has no name; write it as H100");
    if (Lower(gpu).starts_with("sm_"))
      throw BadInput("{} is an architecture; name its models, such as H100", Quote(gpu));
  }
  return sweep;
}

Sweeper::Sweeper(Store& store, Scheduler& scheduler, const Clock& clock, bool serve)
    : store_(store), scheduler_(scheduler), clock_(clock), serve_(serve) {
  for (const v1::Sweep& sweep : store.Read(db::Sweeps)) sweeps_[sweep.name()] = sweep;
  if (!serve) return;
  thread_ = std::jthread([this](const std::stop_token& stop) {
    const InterruptScope scope(stop);
    while (!stop.stop_requested()) Pause(Step() ? kStepSeconds : kRetrySeconds, stop);
  });
}

v1::Sweep& Sweeper::Find(const std::string& name) {
  if (const auto found = sweeps_.find(SweepName(name)); found != sweeps_.end())
    return found->second;
  throw NotFound("there is no sweep {}; `warpsweep sweep list` lists them", Quote(name));
}

ActiveSweepRun* Sweeper::RunOf(const v1::Sweep& sweep) {
  if (!runs_.contains(sweep.name())) {
    const std::vector<v1::SweepRun> last = store_.Read(
        [&](db::Connection& db) { return db::RunsBefore(db, sweep.name(), INT64_MAX, 1); });
    const bool open = !last.empty() && !HasEnded(last.front().state());
    runs_.emplace(
        sweep.name(),
        open ? std::make_unique<ActiveSweepRun>(store_, scheduler_, sweep, last.front()) : nullptr);
  }
  return runs_.at(sweep.name()).get();
}

void Sweeper::WithRun(const v1::Sweep& sweep, const std::function<void(ActiveSweepRun&)>& step) {
  ActiveSweepRun* active = RunOf(sweep);
  if (active == nullptr) return;
  try {
    step(*active);
  } catch (const std::exception&) {
    runs_.erase(sweep.name());
    throw;
  }
  if (HasEnded(active->run().state())) runs_.erase(sweep.name());
}

v1::SweepRun Sweeper::Start(v1::Sweep& sweep, bool due) {
  const absl::Time now = clock_.Wall();
  v1::SweepRun run;
  run.set_sweep(sweep.name());
  run.set_state(v1::JOB_STATE_RUNNING);
  *run.mutable_start_time() = ToTimestamp(now);
  v1::Sweep moved = sweep;
  if (due) {
    *run.mutable_due_time() = sweep.next_run_time();
    // Counting from now makes this run the only one for all the times that were missed.
    *moved.mutable_next_run_time() =
        ToTimestamp(Cron(sweep.schedule(), sweep.time_zone()).Next(now));
  }
  store_.Write([&](db::Connection& db) {
    db::SaveRun(db, run);
    db::SaveSweep(db, moved);
  });
  sweep = moved;
  runs_.erase(sweep.name());
  scheduler_.CalibrateAll();
  spdlog::info("run {} of sweep {} has started", run.id(), sweep.name());
  return run;
}

void Sweeper::CorrectNextRun(v1::Sweep& sweep) {
  const absl::Time next = Cron(sweep.schedule(), sweep.time_zone()).Next(clock_.Wall());
  // A small step back, as time services make, must not repeat the run that has just started.
  if (ToTime(sweep.next_run_time()) <=
      Cron(sweep.schedule(), sweep.time_zone()).Next(clock_.Wall() + kToleratedStepBack))
    return;
  spdlog::warn("the clock has gone back, so the next run of sweep {} comes earlier", sweep.name());
  v1::Sweep moved = sweep;
  *moved.mutable_next_run_time() = ToTimestamp(next);
  store_.Write([&](db::Connection& db) { db::SaveSweep(db, moved); });
  sweep = moved;
}

bool Sweeper::Step() {
  const absl::MutexLock lock(&mutex_);
  bool worked = true;
  const bool checks = clock_.Steady() >= next_schedule_check_;
  if (checks) next_schedule_check_ = clock_.Steady() + kScheduleCheckSeconds;
  for (auto& [name, sweep] : sweeps_) {
    try {
      if (checks) CorrectNextRun(sweep);
      if (RunOf(sweep) == nullptr && clock_.Wall() >= ToTime(sweep.next_run_time()))
        Start(sweep, true);
      WithRun(sweep, [&](ActiveSweepRun& run) { run.Step(clock_.Wall()); });
    } catch (const Interrupted&) {
      break;
    } catch (const std::exception& error) {
      spdlog::error("sweep {} waits: {}", name, error.what());
      worked = false;
    }
  }
  return worked;
}

v1::AddSweepResponse Sweeper::Add(v1::Sweep sweep) {
  sweep = NormalizeSweep(std::move(sweep));
  for (v1::JobSpec& spec : *sweep.mutable_jobs()) {
    if (!spec.arch().empty() || !spec.gpu().empty() || spec.priority() != 0 || spec.has_seed() ||
        spec.has_verify() || !spec.recording_sha256().empty()) {
      throw BadInput(
          "a sweep's job cannot name an arch, a GPU, a priority, a seed or a recording, or verify");
    }
    const TunablePtr tunable = LoadTunable(store_.readers(), spec);
    RequireBlobs(store_.readers(), spec, *tunable);
    spec = NormalizeJob(spec, *tunable);
  }
  sweep = NormalizeSweep(std::move(sweep));  // Twins may show only now.

  const absl::MutexLock lock(&mutex_);
  v1::AddSweepResponse response;
  *sweep.mutable_next_run_time() =
      ToTimestamp(Cron(sweep.schedule(), sweep.time_zone()).Next(clock_.Wall()));
  if (const auto old = sweeps_.find(sweep.name()); old != sweeps_.end()) {
    response.set_replaced(true);
    if (old->second.schedule() == sweep.schedule() && old->second.time_zone() == sweep.time_zone())
      *sweep.mutable_next_run_time() = old->second.next_run_time();
    // Adding the same file again, as a deployment would, changes nothing.
    if (!google::protobuf::util::MessageDifferencer::Equals(old->second, sweep))
      WithRun(old->second,
              [&](ActiveSweepRun& run) { run.End(v1::JOB_STATE_CANCELLED, clock_.Wall()); });
  } else if (sweeps_.size() >= kMaxSweeps) {
    throw Error(Error::Kind::kOverLimit,
                fmt::format("there can be at most {} sweeps; remove one", kMaxSweeps));
  }
  store_.Write([&](db::Connection& db) { db::SaveSweep(db, sweep); });
  *response.mutable_sweep() = sweeps_[sweep.name()] = sweep;
  return response;
}

v1::Sweep Sweeper::Remove(const std::string& name) {
  const absl::MutexLock lock(&mutex_);
  v1::Sweep sweep = Find(name);
  WithRun(sweep, [&](ActiveSweepRun& run) { run.End(v1::JOB_STATE_CANCELLED, clock_.Wall()); });
  store_.Write([&](db::Connection& db) { db::RemoveSweep(db, sweep.name()); });
  sweeps_.erase(sweep.name());
  runs_.erase(sweep.name());
  return sweep;
}

v1::SweepRun Sweeper::Run(const std::string& name) {
  const absl::MutexLock lock(&mutex_);
  v1::Sweep& sweep = Find(name);
  if (!serve_)
    throw BadInput("a sweep runs only under `warpsweep serve`; start that, or give --server");
  const ActiveSweepRun* active = RunOf(sweep);
  return active != nullptr ? active->run() : Start(sweep, false);
}

}  // namespace warpsweep
