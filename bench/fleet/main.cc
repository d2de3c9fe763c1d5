// Runs one job through a real coordinator, on simulated GPUs and compilers that take real time.
// It prints one line of JSON.

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <list>

#include "bench/fleet/simulated_farm.h"
#include "bench/fleet/simulated_gpu.h"
#include "cli/client/session.h"
#include "formats/spec/spec_file.h"
#include "os/clock.h"
#include "os/paths.h"
#include "os/program.h"
#include "worker/lease_loop.h"

namespace warpsweep {
namespace {

constexpr int kCompilersEach = 16;

struct Scenario {
  Costs costs;
  int gpus = 1;
  int cores = 16;
  int farm = 0;
  double budget = 0;
  std::string kernel = "reduce";
  std::string type = "f32";
  std::string spec;
  bool no_drafts = false;
  uint64_t seed = 1;
};

v1::JobSpec MakeJob(const Scenario& scenario, Session& session) {
  v1::JobSpec job;
  job.set_budget_seconds(scenario.budget);
  job.set_strategy(scenario.budget > 0 ? v1::STRATEGY_AUTO : v1::STRATEGY_EXHAUSTIVE);
  job.set_no_warm_start(true);
  job.set_no_drafts(scenario.no_drafts);
  job.set_seed(scenario.seed);
  if (scenario.spec.empty()) {
    job.mutable_problem()->set_kernel(scenario.kernel);
    (*job.mutable_problem()->mutable_options())["type"] = scenario.type;
    return job;
  }
  const LoadedSpec loaded = ReadSpec(scenario.spec);
  job.mutable_problem()->set_spec_sha256(loaded.spec.problem().spec_sha256());
  session.Upload(job.problem().spec_sha256(), loaded.spec.Blob());
  for (const auto& [sha256, blob] : loaded.blobs) session.Upload(sha256, blob);
  return job;
}

void Simulate(const Scenario& scenario) {
  const TempFolder folder;
  const Coordinator coordinator({.database = folder.path() / "fleet.db"});
  const std::string& address = coordinator.address();
  std::list<Compiles> caches;
  std::list<SimulatedGpu> gpus;
  std::list<LeaseLoop> loops;
  for (int g = 0; g < scenario.gpus; ++g) {
    if (caches.empty() || scenario.farm == 0) caches.emplace_back();
    SimulatedGpu& gpu =
        gpus.emplace_back(address, scenario.costs, scenario.cores, scenario.farm, caches.back());
    gpu.blobs = folder.path() / std::to_string(g);
    loops.emplace_back(address, gpu);
  }
  std::vector<std::jthread> farm;
  for (int left = scenario.farm; left > 0; left -= kCompilersEach)
    farm.push_back(StartSimulatedCompilers(address,
                                           gpus.front().Describe().environment().toolchain(),
                                           std::min(left, kCompilersEach)));
  // By then, every worker has heard of the others.
  std::this_thread::sleep_for(std::chrono::seconds(2));

  Session session(ClientFlags{.server = address}, Coordinator::Role::kRead);
  v1::SubmitJobRequest request;
  *request.mutable_spec() = MakeJob(scenario, session);
  const double start = SteadySeconds();
  const v1::Job job =
      session.Watch(session.Call(request).job().id(), [](const v1::Job&) {}, [] { return false; });
  const double seconds = SteadySeconds() - start;
  if (job.state() != v1::JOB_STATE_DONE) throw Failed("the job has failed: {}", job.message());
  const v1::Search& search = job.searches(0);
  fmt::print(
      R"({{"seconds": {:.1f}, "screening_seconds": {:.1f}, "variants": {}, "kernels": {}, "drafts": {}, "gpu_share": {:.3f}, "compile_seconds": {:.0f}, "score": {:.3f}}})"
      "\n",
      seconds, search.screening_seconds(), search.evaluated(), search.usage().kernels_compiled(),
      search.drafts(), search.usage().gpu_held_seconds() / seconds / scenario.gpus,
      search.usage().compile_seconds(), search.winner().score());
  for (const std::string& note : search.notes()) fmt::print(stderr, "{}\n", note);
  for (std::jthread& worker : farm) worker.request_stop();
}

int Main(int argc, char** argv) {
  spdlog::set_level(spdlog::level::warn);
  Scenario scenario;
  Costs& costs = scenario.costs;
  CLI::App app("Simulates a fleet. simulated_gpu.h describes the costs, which are in seconds.");
  app.add_option("--gpus", scenario.gpus)->check(CLI::Range(1, 64));
  app.add_option("--cores", scenario.cores, "Compilers beside each GPU")
      ->check(CLI::Range(1, 1024));
  app.add_option("--farm", scenario.farm, "Compilers of compile-only workers");
  app.add_option("--budget", scenario.budget, "Without it, the whole space is covered");
  app.add_option("--kernel", scenario.kernel, "A family");
  app.add_option("--type", scenario.type)->capture_default_str();
  app.add_option("--spec", scenario.spec, "A spec, in place of the family");
  app.add_flag("--no-drafts", scenario.no_drafts);
  app.add_option("--seed", scenario.seed);
  for (const auto& [name, cost] : {std::pair("--headers", &costs.headers),
                                   {"--program", &costs.program},
                                   {"--each", &costs.kernel},
                                   {"--spread", &costs.spread},
                                   {"--nvcc", &costs.nvcc},
                                   {"--draft-share", &costs.draft_share},
                                   {"--draft-noise", &costs.draft_noise},
                                   {"--library", &costs.library},
                                   {"--library-each", &costs.library_kernel},
                                   {"--item", &costs.item}})
    app.add_option(name, *cost)->capture_default_str();
  CLI11_PARSE(app, argc, argv);
  Simulate(scenario);
  return 0;
}

}  // namespace
}  // namespace warpsweep

int main(int argc, char** argv) { return warpsweep::RunProgram(warpsweep::Main, argc, argv); }
