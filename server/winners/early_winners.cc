#include "server/winners/early_winners.h"

#include <algorithm>

#include "core/results/result.h"
#include "core/space/shapes.h"
#include "core/space/space.h"
#include "core/space/workload.h"
#include "db/winners.h"
#include "server/winners/answers.h"

namespace warpsweep {
namespace {

bool IsEarlyWinner(const v1::Answer& answer) {
  const auto early = [](const v1::Result& result) {
    return result.variant() != kBase && result.compiler().empty();
  };
  return IsOwnKernel(answer.problem()) && answer.environment().origin() == v1::ORIGIN_MEASURED &&
         (early(answer.result()) || std::ranges::any_of(answer.bands(), early, &v1::Band::result));
}

}  // namespace

void MarkEarlyWinner(v1::Answer& answer) {
  if (!IsEarlyWinner(answer)) return;
  const char* warning =
      "release 0.1 proved it only on NVRTC's code, and its default tolerances could pass a wrong "
      "output; run `warpsweep verify` on the spec";
  AddOnce(warning, *answer.mutable_notes());
  AddOnce(warning, *answer.mutable_warnings());
}

bool RenewEarlyWinner(db::Connection& db, uint64_t job, const v1::Problem& problem,
                      const v1::Search& search) {
  std::optional<v1::Answer> answer = AnswerFor(db, problem, search.environment());
  const auto renews = [](const v1::Verified& verified) {
    return verified.holds() && !verified.result().compiler().empty();
  };
  if (!answer || !IsEarlyWinner(*answer) || !std::ranges::all_of(search.verified(), renews) ||
      answer->environment().gpu().model() != search.environment().gpu().model())
    return false;
  for (const v1::Verified& verified : search.verified()) {
    bool renewed = false;
    ChangeEachPlace(*answer, [&](const Place& place, v1::Result& published) {
      if (place != PlaceOf(verified) || published.variant() != verified.result().variant()) return;
      published = verified.result();
      renewed = true;
    });
    // Another job may have published meanwhile.
    if (!renewed) return false;
  }
  *answer->mutable_environment() = search.environment();
  *answer->mutable_notes() = *answer->mutable_warnings() = search.warnings();
  answer->set_job_id(job);
  if (answer->pinned()) {
    db::Pin(db, *answer);
  } else {
    db::Publish(db, *answer);
  }
  return true;
}

}  // namespace warpsweep
