#include "cli/commands/tune_many.h"

#include "capture/forecast.h"
#include "cli/client/series.h"
#include "cli/print/capture_report.h"
#include "cli/print/gains.h"
#include "cli/print/render.h"
#include "cli/print/table.h"
#include "core/results/result.h"
#include "core/text.h"
#include "core/units.h"
#include "os/program.h"
#include "os/signals.h"
#include "tunable/all_of_cub.h"

namespace warpsweep {

int TuneAllOfCub(const TuneOptions& arguments) {
  if (!(arguments.offset + arguments.source).empty() || !arguments.options.empty() ||
      !arguments.params.empty() || !arguments.axes.empty()) {
    throw BadInput(
        "--set, --offset, --source, --param and --axis are for one family; name one in place of "
        "cub");
  }
  const std::vector<v1::Problem> problems =
      AllOfCub(arguments.type.empty() ? std::vector<std::string>() : Split(arguments.type, ','));
  Order order(arguments, false);
  order.spec.clear_problem();
  const Series series(order.spec, problems);
  for (const v1::Problem& problem : problems) {
    *order.spec.mutable_problem() = problem;
    order.Check();
  }
  return RunHere(arguments, order, [&](const Venue& venue) {
    bool stopped = false;
    const std::vector<v1::Job> jobs =
        series.Run(venue.session, venue.model, arguments.fresh, [&](const v1::JobSpec& step) {
          Say(fmt::format("{}, for {}", ProblemName(step.problem()),
                          FormatDuration(step.budget_seconds())));
          Order one = order;
          one.spec = step;
          const v1::Job job = venue.Run(arguments, one);
          stopped = job.state() == v1::JOB_STATE_CANCELLED;
          return stopped ? std::nullopt : std::optional(job);
        });
    v1::ListJobsResponse all;
    all.mutable_jobs()->Assign(jobs.begin(), jobs.end());
    Print(arguments.json ? JsonText(all) : GainsText(jobs));
    Say(stopped ? "It was stopped; the same command goes on from here."
                : "`warpsweep export --format cub` writes the winners as one header.");
    if (stopped) return StopRequested() ? kExitInterrupted : kExitFailed;
    return std::ranges::count(jobs, v1::JOB_STATE_FAILED, &v1::Job::state) > 0 ? kExitFailed
                                                                               : kExitDone;
  });
}

int TuneCapture(const TuneOptions& arguments, const v1::Capture& captured) {
  if (!arguments.params.empty() || !arguments.axes.empty() || !arguments.sizes.empty() ||
      !arguments.weights.empty())
    throw BadInput(
        "--param, --axis, --sizes and --weights are for one kernel; name its spec in place of the "
        "folder");
  v1::TunedCapture tuned;
  std::vector<Order> orders;
  std::vector<double> shares;
  for (const v1::CapturedKernel& kernel : captured.kernels()) {
    if (kernel.spec().empty()) continue;
    JobFlags flags = arguments;
    flags.kernel = kernel.spec();
    orders.emplace_back(flags, false).Check();
    v1::TunedCapture::Kernel& entry = *tuned.add_kernels();
    entry.set_name(kernel.name());
    entry.set_share(shares.emplace_back(kernel.share()));
    entry.set_speedup(1);
  }
  if (orders.empty()) throw BadInput("{} holds no spec", Quote(arguments.kernel));
  const v1::JobSpec& common = orders.front().spec;
  if (common.budget_seconds() != 0 || common.strategy() != v1::STRATEGY_EXHAUSTIVE) {
    const std::vector<double> budgets = capture::SplitBudget(common.budget_seconds(), shares);
    for (size_t k = 0; k < orders.size(); ++k) orders[k].spec.set_budget_seconds(budgets[k]);
  }
  return RunHere(arguments, orders.front(), [&](const Venue& venue) {
    int code = kExitDone;
    for (int k = 0; k < tuned.kernels_size(); ++k) {
      v1::TunedCapture::Kernel& kernel = *tuned.mutable_kernels(k);
      Say(fmt::format("{}, {:.1f}% of the GPU time", OneLine(kernel.name(), 200),
                      100 * kernel.share()));
      const v1::Job& job = *kernel.mutable_job() = venue.Run(arguments, orders[k]);
      if (const v1::Search* search = LeadSearch(job))
        kernel.set_speedup(capture::SpeedupOf(search->winner()));
      if (job.state() != v1::JOB_STATE_DONE)
        code = StopRequested() ? kExitInterrupted : kExitFailed;
      if (job.state() == v1::JOB_STATE_CANCELLED) break;
    }
    tuned.set_expected_speedup(capture::ExpectedSpeedup(tuned));
    Print(arguments.json ? JsonText(tuned) : TunedCaptureText(tuned));
    if (tuned.expected_speedup() > 1)
      Say(fmt::format("`warpsweep export {} --format patch` writes the winners into the source.",
                      arguments.kernel));
    return code;
  });
}

}  // namespace warpsweep
