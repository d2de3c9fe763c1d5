#include "cli/client/follow.h"

#include <absl/synchronization/mutex.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "cli/flags/job_spec.h"
#include "cli/print/render.h"
#include "cli/print/table.h"
#include "core/results/result.h"
#include "core/text.h"
#include "core/units.h"
#include "os/clock.h"
#include "os/program.h"
#include "os/signals.h"

namespace warpsweep {
namespace {

constexpr size_t kBarWidth = 20;
constexpr double kLineSeconds = 5;

std::string ProgressText(const v1::Job& job) {
  const v1::Search search = Summary(job);
  if (!job.message().empty()) return job.message();
  const bool confirming = search.phase() != v1::SEARCH_PHASE_SCREENING;
  double share =
      search.budget_seconds() > 0 ? search.elapsed_seconds() / search.budget_seconds() : 0;
  if (search.total() > 0) {
    share = std::max(
        share, 0.9 * static_cast<double>(search.evaluated()) / static_cast<double>(search.total()));
  }
  const auto filled = static_cast<size_t>(std::min(share, 1.0) * kBarWidth);
  std::string text =
      fmt::format("[{:-<{}}] {:.0f} s  {} variants", std::string(filled, '#'), kBarWidth,
                  search.elapsed_seconds(), FormatCount(search.evaluated()));
  if (search.failed() > 0) text += fmt::format(", {} failed", FormatCount(search.failed()));
  if (search.fastest().score() > 0)
    text += fmt::format("  best score {:.3f}", search.fastest().score());
  if (confirming) return text + "  confirming";
  return search.evaluated() == 0 ? text + "  compiling" : text;
}

// Progress for a log: the latest line, now and then. Thread-safe.
class SlowLines {
 public:
  void Set(std::string line) {
    const absl::MutexLock lock(&mutex_);
    latest_ = std::move(line);
  }

  void SayIfDue() {
    const absl::MutexLock lock(&mutex_);
    if (latest_.empty() || SteadySeconds() - said_ < kLineSeconds) return;
    said_ = SteadySeconds();
    Say(std::exchange(latest_, ""));
  }

 private:
  absl::Mutex mutex_;
  std::string latest_ ABSL_GUARDED_BY(mutex_);
  double said_ ABSL_GUARDED_BY(mutex_) = SteadySeconds();
};

}  // namespace

v1::Job Follow(Session& session, uint64_t job, const std::function<bool()>& give_up) {
  CatchStopSignals();
  const bool terminal = isatty(STDERR_FILENO) != 0;
  SlowLines lines;
  std::set<std::string> warned;
  const auto show = [&](const v1::Job& state) {
    for (const v1::Search& search : state.searches()) {
      for (const std::string& warning : search.warnings()) {
        if (HasEnded(state.state()) || !warned.insert(warning).second) continue;
        if (terminal) fmt::print(stderr, "\r\x1b[K");
        Say("WARNING: " + warning);
      }
    }
    if (!terminal) return lines.Set(fmt::format("Job {}: {}", job, ProgressText(state)));
    winsize window{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    // A line that wraps could not be redrawn.
    const size_t room = window.ws_col > 4 ? window.ws_col - 4 : 76;
    fmt::print(stderr, "\r{}\x1b[K", Printable(Split(ProgressText(state), '\n').front(), room));
  };
  v1::Job last = session.Watch(job, show, [&] {
    lines.SayIfDue();  // A job that waits sends no news, but this is called all the while.
    return StopRequested() || (give_up && give_up());
  });
  if (terminal) fmt::print(stderr, "\r\x1b[K");
  return last;
}

int PrintEnded(const ClientFlags& arguments, const v1::Job& job) {
  Print(arguments.json ? JsonText(job) : JobText(job));
  if (job.state() == v1::JOB_STATE_DONE) {
    const auto broken = [](const v1::Verified& v) {
      return v.has_failure() || (v.has_published() && !v.holds());
    };
    const auto has_broken = [&](const v1::Search& search) {
      return std::ranges::any_of(search.verified(), broken);
    };
    return std::ranges::any_of(job.searches(), has_broken) ? kExitFailed : kExitDone;
  }
  const bool failed = job.state() == v1::JOB_STATE_FAILED;
  Say(fmt::format("warpsweep: job {} {}: {}", job.id(), failed ? "failed" : "was stopped",
                  job.message()));
  return !failed && StopRequested() ? kExitInterrupted : kExitFailed;
}

int WatchToEnd(const ClientFlags& arguments, uint64_t id) {
  Session session(arguments, Coordinator::Role::kRead);
  const v1::Job job = Follow(session, id);
  if (job.id() != 0 && HasEnded(job.state())) return PrintEnded(arguments, job);
  Say(fmt::format("Job {0} goes on; `warpsweep cancel {0}` stops it.", id));
  return kExitInterrupted;
}

v1::Job SayWhichModel(Session& session, const JobChoiceFlags& arguments) {
  v1::GetJobRequest request;
  request.set_job_id(JobNumber(arguments.job));
  v1::Job job = session.Call(request).job();
  ModelNames others = ModelsNamed(arguments.gpu, ModelsOf(job));
  if (others.size() < 2) return job;
  const std::string& shown = LeadSearch(job, arguments.gpu)->environment().gpu().model();
  others.erase(shown);
  Say(fmt::format("Note: this is for {}; --gpu chooses {}", shown,
                  Join({others.begin(), others.end()}, " or ")));
  return job;
}

}  // namespace warpsweep
