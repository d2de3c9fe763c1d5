// Measures the search. Each command prints one JSON object a line.

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <iostream>
#include <numeric>

#include "bench/search/replay.h"
#include "core/error.h"
#include "core/random.h"
#include "core/text.h"
#include "formats/recording_file.h"
#include "tests/search/landscapes.h"

namespace warpsweep {
namespace {

constexpr const char* kUsage =
    "usage: search_bench replay [--seeds N] [--first-seed N] [--modes MODE,...] RECORDING...\n"
    "       search_bench trace [--seeds N] [--first-seed N] --seconds N RECORDING < COSTS\n"
    "       search_bench exhaust RECORDING...\n"
    "       search_bench rugged [--seeds N] [--first-seed N]\n"
    "       search_bench scan [--seeds N] [--first-seed N] [--seconds N]\n"
    "modes: cold, outstanding, warm, misled";

// About 5 microseconds, as CUB's rules take.
constexpr int kIdentifyRounds = 2000;

struct Arguments {
  uint64_t seeds = 20;
  uint64_t first_seed = 0;
  double seconds = 50;
  std::vector<std::string> modes{"cold", "outstanding", "warm", "misled"};
  std::vector<std::string> files;
  std::vector<size_t> budgets{25, 50, 100, 200};
};

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

void PrintRun(const Arguments& arguments, const std::string& space, const std::string& mode,
              const std::vector<double>& fractions, double seconds) {
  std::vector<std::string> parts;
  parts.reserve(fractions.size());
  for (size_t i = 0; i < fractions.size(); ++i) {
    parts.push_back(fmt::format("\"{}\": {:.5f}", arguments.budgets[i], fractions[i]));
  }
  fmt::print(R"({{"space": "{}", "mode": "{}", "fractions": {{{}}}, "cpu_seconds": {:.3f}}})"
             "\n",
             space, mode, Join(parts), seconds);
}

void RunReplays(const Arguments& arguments) {
  std::vector<Replay> replays;
  replays.reserve(arguments.files.size());
  for (const std::string& file : arguments.files) replays.emplace_back(ReadRecording(file));
  for (uint64_t i = 0; i < arguments.seeds; ++i) {
    const auto run = [&](size_t r, const std::string& mode, std::vector<Prior> priors) {
      const double start = CpuSeconds();
      Replay::Outcome outcome =
          replays[r].Run({.seed = Mix(arguments.first_seed + i, r), .priors = std::move(priors)},
                         arguments.budgets, mode == "outstanding" ? 16 : 1);
      PrintRun(arguments, std::filesystem::path(arguments.files[r]).filename(), mode,
               outcome.fractions, CpuSeconds() - start);
      return std::move(outcome.history);
    };
    std::vector<Prior> histories;
    histories.reserve(replays.size());
    for (size_t r = 0; r < replays.size(); ++r) histories.push_back(run(r, "cold", {}));
    for (const std::string& mode : arguments.modes) {
      for (size_t r = 0; r < replays.size() && mode != "cold"; ++r) {
        std::vector<Prior> priors;
        for (size_t other = 0; other < replays.size() && mode != "outstanding"; ++other) {
          if (other == r || replays[other].kernel() != replays[r].kernel()) continue;
          const Prior prior = replays[r].Translate(replays[other], histories[other]);
          priors.push_back(mode == "misled" ? replays[r].Mislead(prior) : prior);
        }
        run(r, mode, std::move(priors));
      }
    }
  }
}

// Standard input has a line for each row of the recording: its seconds to compile, and in all.
void RunTraces(const Arguments& arguments) {
  const v1::Recording recording = ReadRecording(arguments.files.at(0));
  std::vector<Replay::Cost> costs;
  for (Replay::Cost cost; std::cin >> cost.compile_seconds >> cost.seconds;) costs.push_back(cost);
  if (std::ssize(costs) != recording.rows_size()) throw BadInput("each row needs its costs");
  const Replay replay(recording);
  for (uint64_t i = 0; i < arguments.seeds; ++i) {
    const double start = CpuSeconds();
    const std::vector<size_t> rows =
        replay.Trace(arguments.first_seed + i, costs, arguments.seconds);
    fmt::print("{{\"rows\": [{}], \"cpu_seconds\": {:.3f}}}\n", fmt::join(rows, ", "),
               CpuSeconds() - start);
  }
}

void RunToExhaustion(const Arguments& arguments) {
  for (const std::string& file : arguments.files) {
    const double start = CpuSeconds();
    const v1::Recording recording = ReadRecording(file);
    const double read = CpuSeconds();
    const Replay::Outcome outcome = Replay(recording).Run({}, {SIZE_MAX}, 1);
    fmt::print(
        R"({{"rows": {}, "evaluated": {}, "read_seconds": {:.2f}, "search_seconds": {:.2f}}})"
        "\n",
        recording.rows_size(), outcome.history.size(), read - start, CpuSeconds() - read);
  }
}

void RunRugged(const Arguments& arguments) {
  for (uint64_t i = 0; i < arguments.seeds; ++i) {
    const uint64_t seed = arguments.first_seed + i;
    const RuggedLandscape landscape(seed);
    for (const v1::Strategy kind : {v1::STRATEGY_AUTO, v1::STRATEGY_RANDOM}) {
      const double start = CpuSeconds();
      const auto strategy = MakeStrategy(landscape.domain(), {.kind = kind, .seed = seed});
      std::vector<double> fractions;
      double best = 0;
      size_t evaluated = 0;
      for (const size_t budget : arguments.budgets) {
        for (; evaluated < budget; ++evaluated) {
          const Observation truth = landscape.Truth(strategy->Propose({}).at(0));
          strategy->Observe(truth);
          best = std::max(best, truth.score);
        }
        fractions.push_back(best / landscape.optimum());
      }
      PrintRun(arguments, "rugged", kind == v1::STRATEGY_AUTO ? "cold" : "random", fractions,
               CpuSeconds() - start);
    }
  }
}

// Times another strategy's calls.
struct Stopwatch : Strategy {
  explicit Stopwatch(std::unique_ptr<Strategy> strategy) : timed(std::move(strategy)) {}

  std::vector<Point> Propose(const Request& request) override {
    const double start = CpuSeconds();
    std::vector<Point> points = timed->Propose(request);
    (request.new_kernels > 0 ? opening : refining).push_back(CpuSeconds() - start);
    return points;
  }

  bool paused() const override { return timed->paused(); }

  void Observe(const Observation& observation) override {
    const double start = CpuSeconds();
    timed->Observe(observation);
    observing.push_back(CpuSeconds() - start);
  }

  std::unique_ptr<Strategy> timed;
  std::vector<double> opening;
  std::vector<double> refining;
  std::vector<double> observing;
};

std::string Milliseconds(const std::vector<double>& seconds) {
  return fmt::format(
      R"({{"mean": {:.3f}, "max": {:.3f}}})",
      1e3 * std::reduce(seconds.begin(), seconds.end()) / static_cast<double>(seconds.size()),
      1e3 * std::ranges::max(seconds));
}

void RunScan(const Arguments& arguments) {
  for (uint64_t i = 0; i < arguments.seeds; ++i) {
    const uint64_t seed = arguments.first_seed + i;
    const ScanLandscape landscape(seed, kIdentifyRounds);
    for (const v1::Strategy kind : {v1::STRATEGY_AUTO, v1::STRATEGY_RANDOM}) {
      Stopwatch strategy(MakeStrategy(landscape.domain(), {.kind = kind, .seed = seed}));
      const FleetOutcome outcome = RunFleet(landscape, strategy, arguments.seconds);
      rusage usage{};
      getrusage(RUSAGE_SELF, &usage);
      fmt::print(R"({{"mode": "{}", "score": {:.4f}, "last_speedup": {:.4f}, "observations": {}, )"
                 R"("kernels": [{}], "new_kernels_ms": {}, "no_new_kernels_ms": {}, )"
                 R"("observe_ms": {}, "process_peak_mb": {}}})"
                 "\n",
                 kind == v1::STRATEGY_AUTO ? "cold" : "random", outcome.score, outcome.last_speedup,
                 outcome.observations, fmt::join(outcome.kernels, ", "),
                 Milliseconds(strategy.opening), Milliseconds(strategy.refining),
                 Milliseconds(strategy.observing), usage.ru_maxrss / 1024);
    }
  }
}

Arguments Parse(const std::vector<std::string>& words) {
  Arguments arguments;
  const std::vector<std::string> modes = arguments.modes;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    const bool has_value = i + 1 < words.size();
    if (!word.starts_with("--")) {
      arguments.files.push_back(word);
    } else if (word == "--seeds" && has_value) {
      arguments.seeds = std::stoull(words[++i]);
    } else if (word == "--first-seed" && has_value) {
      arguments.first_seed = std::stoull(words[++i]);
    } else if (word == "--seconds" && has_value) {
      arguments.seconds = std::max(10.0, std::stod(words[++i]));
    } else if (word == "--modes" && has_value) {
      arguments.modes = Split(words[++i], ',');
    } else {
      throw BadInput("{}", kUsage);
    }
  }
  for (const std::string& mode : arguments.modes) {
    if (std::ranges::count(modes, mode) == 0) throw BadInput("{}", kUsage);
  }
  return arguments;
}

void Run(const std::vector<std::string>& words) {
  const Arguments arguments = Parse(words);
  const std::string command = words.empty() ? "" : words[0];
  if (command == "replay") return RunReplays(arguments);
  if (command == "trace") return RunTraces(arguments);
  if (command == "exhaust") return RunToExhaustion(arguments);
  if (command == "rugged") return RunRugged(arguments);
  if (command == "scan") return RunScan(arguments);
  throw BadInput("{}", kUsage);
}

}  // namespace
}  // namespace warpsweep

int main(int argc, char** argv) {
  try {
    warpsweep::Run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
  return 0;
}
