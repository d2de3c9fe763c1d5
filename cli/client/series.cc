#include "cli/client/series.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "core/error.h"
#include "core/hash.h"
#include "core/room.h"
#include "core/units.h"
#include "tunable/job.h"

namespace warpsweep {
namespace {

constexpr double kUsualBudgetSeconds = 8 * 3600;
constexpr double kLeastJobSeconds = 60;  // nvcc needs about a third of this for its first variants.
// The rest of the budget covers the time between jobs, and a last job that ends late.
constexpr double kPlannedShare = 0.98;
constexpr uint64_t kJobsLookedAt = 5000;

std::string KeyOf(const v1::JobSpec& step) {
  return step.series() + " " + ProblemName(step.problem());
}

// Says how much a problem may gain from a second round. It is 0 if nothing is left to try.
double NeedOf(const v1::Job& job) {
  double need = 0;
  for (const v1::Search& search : job.searches()) {
    if (search.phase() != v1::SEARCH_PHASE_DONE || search.covered()) continue;
    need = std::max(need, RoomForGain(search));
  }
  return need;
}

double SecondsOf(const v1::Job& job) {
  double seconds = 0;
  for (const v1::Search& search : job.searches())
    seconds = std::max(seconds, search.elapsed_seconds());
  return seconds;
}

}  // namespace

Series::Series(v1::JobSpec common, std::vector<v1::Problem> problems)
    : common_(std::move(common)), problems_(std::move(problems)) {
  if (common_.budget_seconds() == 0) common_.set_budget_seconds(kUsualBudgetSeconds);
  const double least = kLeastJobSeconds * static_cast<double>(problems_.size());
  if (common_.budget_seconds() < least) {
    throw BadInput(
        "{} problems need a budget of at least {}m; give that, or fewer types with --type",
        problems_.size(), least / 60);
  }
}

std::vector<v1::JobSpec> Series::Steps(const std::string& name,
                                       const std::vector<v1::Job>& ended) const {
  std::vector<v1::JobSpec> steps;
  const auto add = [&](const v1::Problem& problem, int round, double seconds) {
    v1::JobSpec& step = steps.emplace_back(common_);
    *step.mutable_problem() = problem;
    step.set_series(fmt::format("{}/{}", name, round));
    step.set_budget_seconds(seconds);
  };
  const double budget = common_.budget_seconds();
  for (const v1::Problem& problem : problems_)
    add(problem, 1, std::max(kLeastJobSeconds, budget / 2 / static_cast<double>(problems_.size())));
  if (ended.size() < problems_.size()) return steps;

  double left = kPlannedShare * budget;
  double needs = 0;
  std::multimap<double, size_t> by_need;
  for (size_t p = 0; p < problems_.size(); ++p) {
    left -= SecondsOf(ended[p]);
    needs += by_need.emplace(NeedOf(ended[p]), p)->first;
  }
  // A job that would be too short leaves its time to those that need it more.
  while (!by_need.empty() && (by_need.begin()->first == 0 ||
                              left * by_need.begin()->first < kLeastJobSeconds * needs)) {
    needs -= by_need.begin()->first;
    by_need.erase(by_need.begin());
  }
  // A job that ends early or late changes the shares of the rest, so the whole keeps its budget.
  for (const auto& [need, p] : std::views::reverse(by_need)) {
    const size_t place = steps.size();
    add(problems_[p], 2, std::max(kLeastJobSeconds, left * need / needs));
    left -= place < ended.size() ? SecondsOf(ended[place]) : steps.back().budget_seconds();
    needs -= need;
  }
  return steps;
}

std::vector<v1::Job> Series::Run(Session& session, const std::string& card, bool fresh,
                                 const RunJob& run) const {
  // The budget is left out of the name, so that a stopped series can go on with another.
  std::string identity = card + Fingerprint("", common_);
  for (const v1::Problem& problem : problems_) identity += ProblemName(problem);
  const std::string kind = "cub-" + Sha256(identity).substr(0, 8) + "-";

  const auto count = [](const v1::ListJobsResponse& page) { return page.jobs_size(); };
  v1::ListJobsResponse listed = session.List(v1::ListJobsRequest(), kJobsLookedAt, count);
  std::map<std::string, const v1::Job*> stored;
  int last = 0;
  for (const v1::Job& job : listed.jobs()) {
    const std::string& series = job.spec().series();
    int number = 0;
    if (!series.starts_with(kind) ||
        !absl::SimpleAtoi(series.substr(kind.size(), series.find('/') - kind.size()), &number))
      continue;
    last = std::max(last, number);
    if (job.state() == v1::JOB_STATE_DONE || job.state() == v1::JOB_STATE_FAILED)
      stored.emplace(KeyOf(job.spec()), &job);
  }

  std::vector<v1::Job> ended;
  // Returns whether it has run out of steps.
  const auto follow = [&](int number, const RunJob& missing) {
    ended.clear();
    while (true) {
      const std::vector<v1::JobSpec> steps = Steps(kind + std::to_string(number), ended);
      if (ended.size() == steps.size()) return true;
      const auto known = stored.find(KeyOf(steps[ended.size()]));
      std::optional<v1::Job> job =
          known != stored.end() ? *known->second : missing(steps[ended.size()]);
      if (!job) return false;
      ended.push_back(std::move(*job));
    }
  };
  const bool starts_anew =
      fresh || last == 0 || follow(last, [](const v1::JobSpec&) { return std::nullopt; });
  follow(starts_anew ? last + 1 : last, run);
  return ended;
}

}  // namespace warpsweep
