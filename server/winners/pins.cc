#include "server/winners/pins.h"

#include <google/protobuf/util/time_util.h>

#include "core/error.h"
#include "core/space/workload.h"
#include "core/text.h"
#include "db/jobs.h"
#include "db/winners.h"
#include "server/store/page.h"
#include "server/winners/answers.h"
#include "server/winners/best.h"

namespace warpsweep {
namespace {

bool IsPinned(const std::vector<v1::Answer>& pins, const v1::Answer& answer) {
  return std::ranges::any_of(pins, [&](const v1::Answer& pin) {
    return pin.environment().gpu().model() == answer.environment().gpu().model() &&
           pin.publish_time() == answer.publish_time();
  });
}

// Returns the first answer of the single model that `gpu` names. `what` names the answers in
// errors.
v1::Answer OfOneModel(db::Connection& db, const std::vector<v1::Answer>& answers,
                      const std::string& gpu, const std::string& what) {
  const ModelNames models = OneModelNamed(gpu, ModelsOf(answers), db::KnownModels(db));
  if (models.empty())
    throw NotFound("there is no {}{}", what, gpu.empty() ? "" : " on " + Quote(gpu));
  if (models.size() > 1) {
    throw BadInput("there is a {} on each of {}; choose one with --gpu", what,
                   Join({models.begin(), models.end()}));
  }
  return *std::ranges::find(answers, *models.begin(),
                            [](auto& answer) { return answer.environment().gpu().model(); });
}

// A command that names no GPU must not turn ambiguous when a release ships winners for more models.
std::vector<v1::Answer> WithoutFurtherShipped(std::vector<v1::Answer> answers) {
  int shipped = 0;
  std::erase_if(answers, [&](const v1::Answer& answer) {
    return answer.environment().origin() == v1::ORIGIN_SHIPPED && !answer.pinned() && ++shipped > 1;
  });
  return answers;
}

}  // namespace

v1::ListHistoryResponse ListHistory(db::Connection& db, const v1::ListHistoryRequest& request) {
  const Page page(request.page_size(), request.page_token());
  v1::ListHistoryResponse response;
  const std::string problem = ProblemName(ResolveProblem(db, request.problem()));
  const std::vector<v1::Answer> pins = db::Pins(db, problem);
  ModelNames models;
  for (const db::WinnerKey& key : db::WinnerKeys(db, problem)) models.insert(key.model);
  models = ModelsNamed(request.gpu(), std::move(models), db::KnownModels(db));
  db::ForEachPublished(db, problem, page.token == 0 ? INT64_MAX : page.token,
                       [&](const v1::HistoryEntry& entry) {
                         if (!models.contains(entry.answer().environment().gpu().model()))
                           return true;
                         if (std::cmp_equal(response.entries_size(), page.size)) {
                           response.set_next_page_token(std::to_string(entry.id()));
                           return false;
                         }
                         (*response.add_entries() = entry)
                             .mutable_answer()
                             ->set_pinned(IsPinned(pins, entry.answer()));
                         return true;
                       });
  return response;
}

v1::PinWinnerResponse PinWinner(db::Connection& db, const v1::PinWinnerRequest& request) {
  const v1::Problem problem = ResolveProblem(db, request.problem());
  std::string what = "winner of " + ProblemName(problem);
  std::vector<v1::Answer> answers;
  if (request.entry_id() == 0) {
    answers = ApplicableAnswers(db, problem);
    if (request.gpu().empty()) answers = WithoutFurtherShipped(std::move(answers));
  } else {
    what = fmt::format("entry {} in the history of {}", request.entry_id(), ProblemName(problem));
    db::ForEachPublished(db, ProblemName(problem), request.entry_id(),
                         [&](const v1::HistoryEntry& entry) {
                           if (entry.id() == request.entry_id()) answers.push_back(entry.answer());
                           return false;
                         });
  }
  v1::PinWinnerResponse response;
  (*response.mutable_answer() = OfOneModel(db, answers, request.gpu(), what)).set_pinned(true);
  db::Pin(db, response.answer());
  return response;
}

v1::UnpinWinnerResponse UnpinWinner(db::Connection& db, const v1::UnpinWinnerRequest& request) {
  const std::string problem = ProblemName(ResolveProblem(db, request.problem()));
  v1::UnpinWinnerResponse response;
  *response.mutable_answer() =
      OfOneModel(db, db::Pins(db, problem), request.gpu(), "pin of " + problem);
  db::Unpin(db, problem, response.answer().environment().gpu().model());
  return response;
}

}  // namespace warpsweep
