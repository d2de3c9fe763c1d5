#include "server/sweeps/sweep_findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/results/result.h"
#include "core/space/shapes.h"
#include "core/space/space.h"
#include "db/winners.h"
#include "search/prove/regression.h"
#include "server/winners/answers.h"

namespace warpsweep {
namespace {

v1::SweepFinding Finding(const v1::SweepTarget& target, const v1::Job& job,
                         const v1::Result& result, const Place& place, const std::string& message) {
  v1::SweepFinding finding;
  finding.set_problem(target.problem());
  finding.set_gpu(target.gpu());
  finding.set_origin(LastSearch(job).environment().origin());
  place.CopyTo(finding);
  finding.set_variant(result.variant());
  finding.set_score(result.score());
  finding.set_message(message);
  finding.set_job_id(job.id());
  return finding;
}

// Gives the base on the result's workloads, by which a winner is keyed, but with no times.
v1::Result BaseInPlaceOf(const v1::Result& result, v1::Variant base) {
  std::vector<v1::Speedup> speedups;
  for (const v1::Speedup& speedup : result.speedups()) {
    v1::Speedup& same = speedups.emplace_back(MakeBaseSpeedup(speedup.workload(), {1.0}));
    same.clear_seconds();
    same.clear_base_seconds();
    same.clear_samples();
  }
  base.set_name(kBase);
  return WithSpeedups(MakeResult(base, {}, {}), speedups);
}

// Whether another job has published since the search took its subjects from `answer`.
bool Replaced(const v1::Answer& answer, const v1::Search& search) {
  std::vector<std::pair<std::string, double>> now;
  std::vector<std::pair<std::string, double>> then;
  ForEachPlace(answer, [&](const Place& /*place*/, const v1::Result& result) {
    if (result.variant() != kBase) now.emplace_back(result.variant(), result.score());
  });
  for (const v1::Verified& verified : search.verified())
    then.emplace_back(verified.published().variant(), verified.published().score());
  return now != then;
}

void JoinBaseBands(google::protobuf::RepeatedPtrField<v1::Band>& bands) {
  for (v1::Band& band : std::exchange(bands, {})) {
    v1::Band* last = bands.empty() ? nullptr : &*bands.rbegin();
    if (last != nullptr && last->result().variant() == kBase && band.result().variant() == kBase) {
      last->set_max_elements(band.max_elements());
    } else {
      *bands.Add() = std::move(band);
    }
  }
}

// Publishes `answer` again, with fresh figures for what holds and the base for the rest.
void Withdraw(db::Connection& db, v1::Answer answer, const v1::Job& job) {
  const v1::Search& search = LastSearch(job);
  answer.clear_notes();
  ChangeEachPlace(answer, [&](const Place& place, v1::Result& result) {
    const auto verified = std::ranges::find_if(
        search.verified(), [&](const v1::Verified& each) { return PlaceOf(each) == place; });
    const bool measured = verified != search.verified().end();
    if (measured && !verified->holds()) {
      const std::string where = place.shape != nullptr    ? "from a shape"
                                : place.max_elements != 0 ? "from a band"
                                                          : "as the overall winner";
      AddOnce(fmt::format("{} is withdrawn {}, since it no longer beat the base", result.variant(),
                          where),
              *answer.mutable_notes());
    }
    result =
        measured && verified->holds() ? verified->result() : BaseInPlaceOf(result, answer.base());
  });
  JoinBaseBands(*answer.mutable_bands());
  for (v1::ShapeWinner& shape : *answer.mutable_shapes()) JoinBaseBands(*shape.mutable_bands());
  *answer.mutable_environment() = search.environment();
  SetOrigin(search.environment().origin(), answer);
  answer.set_job_id(job.id());
  db::Publish(db, std::move(answer));
}

// Bands may come from other jobs than the overall winner, and so from other cards.
bool OnSameCard(db::Connection& db, const v1::Answer& answer, const v1::Verified& verified,
                const v1::Environment& here) {
  const auto band =
      db::FindBand(db, db::KeyOf(answer.problem(), answer.environment()), verified.min_elements());
  const std::string& uuid = (band && !answer.pinned() && !verified.has_shape() ? *band : answer)
                                .environment()
                                .gpu()
                                .uuid();
  return !uuid.empty() && uuid == here.gpu().uuid();
}

}  // namespace

const v1::Search& LastSearch(const v1::Job& job) { return *job.searches().rbegin(); }

std::optional<v1::Answer> WinnerToVerify(db::Connection& db, const v1::Problem& problem,
                                         const v1::Environment& card) {
  std::optional<v1::Answer> answer = AnswerFor(db, problem, card);
  if (!answer) return std::nullopt;
  const v1::Environment& there = answer->environment();
  const bool own = there.gpu().model() == card.gpu().model() &&
                   (there.origin() == card.origin() || there.origin() == v1::ORIGIN_SHIPPED);
  return own ? answer : std::nullopt;
}

void TakeVerified(db::Connection& db, const v1::Job& job, double threshold, v1::SweepTarget& target,
                  v1::SweepRun& run) {
  const v1::Search& search = LastSearch(job);
  const bool first_look = target.stage() == v1::TARGET_STAGE_VERIFY;
  const auto answer = WinnerToVerify(db, job.spec().problem(), search.environment());
  target.set_stage(v1::TARGET_STAGE_SEARCH);
  target.set_verified(search.verified_size());
  if (!answer || Replaced(*answer, search)) return;
  bool withdraws = false;
  for (const v1::Verified& verified : search.verified()) {
    const std::string regression =
        Regression(verified, threshold, OnSameCard(db, *answer, verified, search.environment()));
    if (verified.holds() && regression.empty()) continue;
    if (first_look) return target.set_stage(v1::TARGET_STAGE_RECHECK);
    const auto finding = [&](const std::string& message) {
      return Finding(target, job, verified.result(), PlaceOf(verified), message);
    };
    if (!regression.empty()) *run.add_regressions() = finding(regression);
    if (answer->pinned()) {
      if (verified.holds()) continue;
      run.add_notes(fmt::format("{} on {}: {} no longer beats the base, but it is pinned",
                                target.problem(), target.gpu(), verified.result().variant()));
      continue;
    }
    target.set_afresh(true);
    if (verified.holds()) continue;
    withdraws = true;
    const v1::Result& result = verified.result();
    *run.add_withdrawn() =
        finding(verified.has_failure()
                    ? "it fails"
                    : fmt::format("its score is {:.3f} to {:.3f}, and its least speedup {:.3f}",
                                  result.score_interval().low(), result.score_interval().high(),
                                  result.min()));
  }
  if (withdraws) Withdraw(db, *answer, job);
}

void NotePublished(db::Connection& db, const v1::Problem& problem, v1::SweepTarget& target) {
  const db::WinnerKey key{ProblemName(problem), target.gpu(), target.origin()};
  target.clear_published();
  for (const v1::Answer& answer : db::CurrentWinners(db, key))
    ForEachPlace(answer, [&](const Place& /*place*/, const v1::Result& result) {
      target.add_published(result.variant());
    });
  for (const v1::Answer& answer : db::Bands(db, key))
    target.add_published(answer.bands(0).result().variant());
}

void TakeSearched(const v1::Job& job, v1::SweepTarget& target, v1::SweepRun& run) {
  const v1::Search& search = LastSearch(job);
  target.set_searches(target.searches() + 1);
  target.set_evaluated(target.evaluated() + search.evaluated());
  if (search.covered()) target.set_stage(v1::TARGET_STAGE_COVERED);
  if (!search.has_winner()) return;
  // What an earlier search of this run found is still new, wherever it still wins.
  std::set<std::string> old(target.published().begin(), target.published().end());
  auto& found = *run.mutable_new_winners();
  for (v1::SweepFinding& earlier : std::exchange(found, {})) {
    if (earlier.problem() == target.problem() && earlier.gpu() == target.gpu()) {
      old.erase(earlier.variant());
    } else {
      *found.Add() = std::move(earlier);
    }
  }
  // A band or a shape is no news where the winner that contains it has the same variant.
  std::string of_shape;
  ForEachPlace(search, [&](const Place& place, const v1::Result& result) {
    const std::string& name = result.variant();
    const bool repeats = place != Place() && (name == search.winner().variant() ||
                                              (place.max_elements != 0 && name == of_shape));
    if (place.max_elements == 0) of_shape = name;
    if (repeats || name == kBase || old.contains(name)) return;
    *found.Add() =
        Finding(target, job, result, place,
                fmt::format("its speedups are {:.3f} to {:.3f}", result.min(), result.max()));
  });
}

}  // namespace warpsweep
