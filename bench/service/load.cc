// A real coordinator under simulated workers, on databases of growing size.

#include <fmt/format.h>
#include <grpcpp/grpcpp.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "bench/service/simulated_worker.h"
#include "core/error.h"
#include "core/results/result.h"
#include "core/text.h"
#include "core/units.h"
#include "db/database.h"
#include "db/jobs.h"
#include "db/results.h"
#include "db/winners.h"
#include "os/clock.h"
#include "os/paths.h"
#include "os/process.h"
#include "os/program.h"
#include "proto/channel.h"
#include "warpsweep/v1/client_service.grpc.pb.h"
#include "warpsweep/v1/sweep_service.grpc.pb.h"

namespace warpsweep {
namespace {

using namespace std::chrono_literals;
using Stub = v1::ClientService::Stub;

constexpr int kModels = 4;

struct Options {
  std::vector<uint64_t> stored{100'000, 1'000'000, 10'000'000};
  int workers = 256;
  int jobs = 4;
  int sweep = 0;
  double rate = 6000;
  double seconds = 20;
  uint64_t job_size = 2000;
  std::string strategy = "random";
  bool small_reports = false;
  int flush_ms = 0;
  std::string program = ProgramPath().parent_path() / "warpsweep";
  std::string database;
};

std::vector<std::string> ServeCommand(const Options& options) {
  std::vector<std::string> command{"/usr/bin/env"};
  if (options.flush_ms > 0) {
    command.push_back("LD_PRELOAD=" + (ProgramPath().parent_path() / "libfaulty_disk.so").string());
    command.push_back(fmt::format("FAULTY_DISK_FLUSH_MS={}", options.flush_ms));
  }
  command.insert(command.end(),
                 {options.program, "serve", "--listen", "127.0.0.1:0", "--db", options.database});
  return command;
}

v1::Problem Scan() {
  v1::Problem problem;
  problem.set_kernel("scan");
  return problem;
}

// Gives one of 1,056 different ones.
v1::Problem NthProblem(size_t n) {
  const auto pick = [&](const std::string& words) {
    const std::vector<std::string> choices = Split(words, ' ');
    return choices[std::exchange(n, n / choices.size()) % choices.size()];
  };
  v1::Problem problem;
  problem.set_kernel(pick("radix-sort topk"));
  auto& options = *problem.mutable_options();
  options["type"] = pick("i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64");
  options["value"] = pick("none i8 i16 i32 i64 u8 u16 u32 u64 f32 f64");
  options["offset"] = pick("4 8");
  if (problem.kernel() == "topk") {
    options["op"] = pick("max min");
  } else {
    options["order"] = pick("ascending descending");
  }
  return problem;
}

// A coordinator's process and its workers. It is killed when this ends.
class Service {
 public:
  Service(const Options& options, int workers)
      : process_({.command = ServeCommand(options),
                  .output = folder_.path() / "out",
                  .errors = folder_.path() / "log"}) {
    const double start = SteadySeconds();
    std::string said;
    while (!(said = ReadBytes(folder_.path() / "out").value_or("")).ends_with('\n')) {
      if (process_.Wait(0.001)) throw Failed("{}", ReadBytes(folder_.path() / "log").value_or(""));
    }
    start_seconds = SteadySeconds() - start;
    const std::string address = Split(Trim(said), ' ').back();
    channel_ = Dial(address);
    for (int w = 0; w < workers; ++w)
      workers_.push_back(
          StartSimulatedWorker(address, w, fmt::format("Simulated {}", w % kModels), traffic));
    v1::ListWorkersRequest all;
    all.set_page_size(1000);
    while (Call(&Stub::ListWorkers, all).workers_size() < std::min(workers, 1000))
      std::this_thread::sleep_for(50ms);
  }

  // Kills the coordinator while reports are in flight.
  void Kill() {
    for (std::jthread& worker : workers_) worker.request_stop();
    process_.End();
    workers_.clear();
  }

  template <typename Of, typename Request, typename Response>
  Response Call(grpc::Status (Of::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request) {
    Response response;
    const grpc::Status status = (Of(channel_).*method)(CallContext(60s).get(), request, &response);
    if (!status.ok()) throw Failed("{}", status.error_message());
    return response;
  }

  uint64_t Submit(const v1::Problem& problem, v1::Strategy strategy, uint64_t max_variants) {
    v1::SubmitJobRequest request;
    request.set_fresh(true);
    v1::JobSpec& spec = *request.mutable_spec();
    *spec.mutable_problem() = problem;
    spec.set_strategy(strategy);
    if (problem.kernel() == "topk") {
      // This leaves four workloads, as a scan has.
      for (const auto& [name, value] : {std::pair("entropy", 1), {"k", 32}}) {
        v1::Axis& axis = *spec.add_axes();
        axis.set_name(name);
        axis.add_values()->set_number_value(value);
      }
    }
    spec.set_arch("all");
    spec.set_budget_seconds(3600);
    spec.set_max_variants(max_variants);
    return Call(&Stub::SubmitJob, request).job().id();
  }

  void RunSweep(int problems) {
    v1::AddSweepRequest add;
    v1::Sweep& sweep = *add.mutable_sweep();
    sweep.set_name("load");
    sweep.set_schedule("@yearly");
    sweep.set_window_seconds(3600);
    for (int p = 0; p < problems; ++p) {
      v1::JobSpec& spec = *sweep.add_jobs();
      *spec.mutable_problem() = NthProblem(p);
      spec.set_strategy(v1::STRATEGY_RANDOM);
    }
    Call(&v1::SweepService::Stub::AddSweep, add);
    v1::RunSweepRequest run;
    run.set_name(sweep.name());
    Call(&v1::SweepService::Stub::RunSweep, run);
  }

  double PeakMegabytes() const {
    const std::string status =
        ReadBytes(fmt::format("/proc/{}/status", process_.pid())).value_or("");
    return std::stod(status.substr(status.find("VmHWM:") + 6)) * 1024 / 1e6;
  }

  // Counts the errors and warnings in its log.
  size_t Complaints() const {
    return std::ranges::count_if(Split(ReadBytes(folder_.path() / "log").value_or(""), '\n'),
                                 [](const std::string& line) {
                                   return line.find(" error: ") != std::string::npos ||
                                          line.find(" warning: ") != std::string::npos;
                                 });
  }

  Traffic traffic;
  double start_seconds = 0;

 private:
  TempFolder folder_;
  Process process_;
  std::shared_ptr<grpc::ChannelInterface> channel_;
  std::vector<std::jthread> workers_;
};

uint64_t Stored(db::Connection& db) { return db.Run("SELECT count(*) FROM results"); }

// Runs one whole job in the usual way.
void RunFirstJob(const Options& options) {
  Service service(options, kModels);
  v1::GetJobRequest request;
  request.set_job_id(service.Submit(Scan(), v1::STRATEGY_RANDOM, options.job_size));
  while (!HasEnded(service.Call(&Stub::GetJob, request).job().state()))
    std::this_thread::sleep_for(50ms);
  service.Kill();
}

// Adds copies of the first job, winners included, through the coordinator's own code. They are
// all of one problem, which is the worst for `best`.
void Fill(db::Connection& db, uint64_t results) {
  const v1::Job first = db::LoadJob(db, 1);
  if (first.state() != v1::JOB_STATE_DONE) throw Failed("the first job: {}", first.message());
  const v1::Search& original = first.searches(0);
  const v1::Plan plan = db::LoadPlan(db, original.id());
  std::vector<v1::ReportRequest> reports;
  db::ForEachResult(db, original.id(), [&](const v1::Measurement& measurement) {
    if (reports.empty() || reports.back().screen().measurements_size() == 32)
      reports.emplace_back();
    *reports.back().mutable_screen()->add_measurements() = measurement;
  });
  uint64_t lease = db::NewEpoch(db) << 32;
  for (uint64_t stored = Stored(db); stored < results;) {
    db::Transaction transaction(db);
    v1::Job job = first;
    db::AddJob(db, job, "copy");
    for (v1::Search search : first.searches()) {
      search.set_id(db::LastSearchId(db) + 1);
      db::AddSearch(db, job.id(), search, plan);
      for (v1::ReportRequest& report : reports) {
        report.set_lease_id(++lease);
        db::AddReport(db, search.id(), 1, report, plan);
      }
      db::Publish(db, job.id(), plan, search);
      stored += original.evaluated();
    }
    transaction.Commit();
  }
}

// Asks for the winner about 200 times a second, while the workers report.
void Measure(Service& service, const char* label, double seconds) {
  std::this_thread::sleep_for(3s);
  v1::GetBestRequest request;
  *request.mutable_problem() = Scan();
  request.set_arch("sm_80");
  request.set_size(1 << 24);
  std::vector<double> waits;
  const uint64_t before = service.traffic.acknowledged;
  const uint64_t reports_before = service.traffic.reports;
  const auto take_polls = [&] {
    const std::scoped_lock lock(service.traffic.mutex);
    return std::exchange(service.traffic.poll_seconds, {});
  };
  take_polls();
  const double start = SteadySeconds();
  for (; SteadySeconds() < start + seconds; std::this_thread::sleep_for(4ms)) {
    const double asked = SteadySeconds();
    if (!service.Call(&Stub::GetBest, request).has_answer()) throw Failed("there is no winner");
    waits.push_back(1e3 * (SteadySeconds() - asked));
  }
  const auto results = static_cast<double>(service.traffic.acknowledged - before);
  const auto reports = static_cast<double>(service.traffic.reports - reports_before);
  std::vector<double> polls = take_polls();
  if (polls.empty()) throw Failed("the jobs ran out of variants; give more --jobs");
  const double rate = results / (SteadySeconds() - start);
  std::ranges::sort(waits);
  std::ranges::sort(polls);
  fmt::print(
      "  {}: {:.0f} results/s, {:.1f} a report; best takes {:.2f} ms, and {:.2f} at the 99th "
      "percentile; Poll takes {:.2f} and {:.2f}; peak "
      "memory {:.0f} MB\n",
      label, rate, results / reports, waits[waits.size() / 2], waits[waits.size() * 99 / 100],
      1e3 * polls[polls.size() / 2], 1e3 * polls[polls.size() * 99 / 100], service.PeakMegabytes());
}

void Load(const Options& options, uint64_t results) {
  auto db = db::Open(options.database, true);
  Fill(*db, results);
  const uint64_t before = Stored(*db);
  db.reset();
  sync();

  Service service(options, options.workers);
  fmt::print("{} results, {:.2f} GB: it starts in {:.0f} ms\n", FormatCount(before),
             static_cast<double>(std::filesystem::file_size(options.database)) / 1e9,
             1e3 * service.start_seconds);
  service.traffic.seconds_per_result = options.workers / options.rate;
  std::vector<uint64_t> jobs(options.jobs);
  const v1::Strategy strategy =
      options.strategy == "auto" ? v1::STRATEGY_AUTO : v1::STRATEGY_RANDOM;
  v1::Problem problem = Scan();
  // Each variant of top-k needs a compile of its own, so a lease holds only two.
  if (options.small_reports) problem.set_kernel("topk");
  for (uint64_t& job : jobs) job = service.Submit(problem, strategy, 0);
  if (options.sweep > 0) service.RunSweep(options.sweep);
  Measure(service, "paced", options.seconds);
  service.traffic.seconds_per_result = 0;
  Measure(service, "flat out", options.seconds / 4);
  service.Kill();

  db = db::Open(options.database, true);
  const uint64_t added = Stored(*db) - before;
  fmt::print(
      "  after SIGKILL, {} are stored of {} acknowledged; {} failed calls, {} errors or warnings "
      "in the log\n",
      FormatCount(added), FormatCount(service.traffic.acknowledged), service.traffic.errors.load(),
      service.Complaints());
  std::fflush(stdout);
  if (added < service.traffic.acknowledged) throw Failed("acknowledged results were lost");
  for (const uint64_t id : jobs) {
    v1::Job job = db::LoadJob(*db, id);
    job.set_state(v1::JOB_STATE_CANCELLED);
    db::SaveJob(*db, job);
  }
}

int Main(int argc, char** argv) {
  SilenceGrpc();
  Options options;
  CLI::App app("A coordinator under simulated workers. Ten million results take about 6 GB.");
  app.option_defaults()->always_capture_default();
  app.add_option("--stored", options.stored,
                 "The database's sizes, in results; 0 only runs the first job");
  app.add_option("--workers", options.workers)->check(CLI::Range(kModels, 1000));
  app.add_option("--jobs", options.jobs, "Unfinished jobs, each with a search on every model")
      ->check(CLI::Range(0, 1000));
  app.add_option("--sweep", options.sweep, "Problems of a sweep that runs beside them")
      ->check(CLI::Range(0, 1000));
  app.add_option("--rate", options.rate, "Results a second that the workers offer")
      ->check(CLI::PositiveNumber);
  app.add_option("--seconds", options.seconds, "At each size")->check(CLI::PositiveNumber);
  app.add_option("--job-size", options.job_size, "Results of each search that fills the database");
  app.add_option("--strategy", options.strategy)->check(CLI::IsMember({"random", "auto"}));
  app.add_flag("--small-reports", options.small_reports, "Run jobs whose reports hold two results");
  app.add_option("--flush-ms", options.flush_ms, "Simulate a disk whose flushes take this long");
  app.add_option("--program", options.program,
                 "The warpsweep to measure, such as another release's")
      ->check(CLI::ExistingFile);
  app.add_option("--keep", options.database, "A new file for the database, which else is removed")
      ->check(CLI::NonexistentPath);
  CLI11_PARSE(app, argc, argv);
  const TempFolder folder(std::filesystem::current_path());  // A temporary folder may be in memory.
  if (options.database.empty()) options.database = folder.path() / "load.db";
  RunFirstJob(options);
  for (const uint64_t results : options.stored) {
    if (results > 0) Load(options, results);
  }
  return 0;
}

}  // namespace
}  // namespace warpsweep

int main(int argc, char** argv) { return warpsweep::RunProgram(warpsweep::Main, argc, argv); }
