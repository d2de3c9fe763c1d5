#include <fmt/format.h>

#include <algorithm>

#include "cli/client/session.h"
#include "cli/commands/commands.h"
#include "cli/flags/job_spec.h"
#include "cli/flags/kernel_file.h"
#include "cli/print/render.h"
#include "cli/print/table.h"
#include "core/error.h"
#include "core/results/result.h"
#include "core/text.h"
#include "os/program.h"

namespace warpsweep {
namespace {

struct WinnerOptions : ClientFlags, ProblemFlags {
  std::string gpu;
};

struct HistoryOptions : WinnerOptions {
  std::string limit;
};

struct PinOptions : WinnerOptions {
  std::string entry;
};

template <typename Request>
Request About(const WinnerOptions& arguments) {
  Request request;
  *request.mutable_problem() = StoredProblem(arguments);
  request.set_gpu(Printable(Trim(arguments.gpu), 256));
  return request;
}

void RequireWinner(const WinnerOptions& arguments, const v1::PinWinnerRequest& pin) {
  v1::GetBestRequest request;
  *request.mutable_problem() = pin.problem();
  request.set_gpu(pin.gpu());
  const v1::GetBestResponse best = Session(arguments, Coordinator::Role::kRead).Call(request);
  if (!best.has_answer()) throw BadInput("{}", best.message());
  if (best.match() == v1::MATCH_ARCHITECTURE) {
    throw BadInput("there is no winner on {}, only on {}", Quote(arguments.gpu),
                   GpuText(best.answer().environment()));
  }
}

template <typename Request>
int Change(const WinnerOptions& arguments, const Request& request, const char* outcome) {
  const auto response = Session(arguments, Coordinator::Role::kEdit).Call(request);
  const v1::Answer& answer = response.answer();
  Print(arguments.json
            ? JsonText(response)
            : fmt::format("{} on {}: {} and its bands{} are {}.\n",
                          OneLine(ProblemName(answer.problem())), GpuText(answer.environment()),
                          OneLine(answer.result().variant()),
                          answer.shapes().empty() ? "" : " and shapes", outcome));
  return kExitDone;
}

int History(const HistoryOptions& arguments) {
  constexpr int kShapesColumn = 7;
  const auto list = Session(arguments, Coordinator::Role::kRead)
                        .List(About<v1::ListHistoryRequest>(arguments), Limit(arguments.limit, 50),
                              [](auto& all) { return all.entries_size(); });
  std::vector<Row> rows{{"entry", "published", "gpu", "origin", "job", "score", "bands", "winner"}};
  const bool shaped = std::ranges::any_of(
      list.entries(), [](const auto& entry) { return !entry.answer().shapes().empty(); });
  if (shaped) rows[0].insert(rows[0].begin() + kShapesColumn, "shapes");
  for (const v1::HistoryEntry& entry : list.entries()) {
    const v1::Answer& answer = entry.answer();
    rows.push_back({std::to_string(entry.id()), TimeText(answer.publish_time()),
                    GpuText(answer.environment()), Word(answer.environment().origin()),
                    answer.job_id() == 0 ? "" : std::to_string(answer.job_id()),
                    fmt::format("{:.3f}", answer.result().score()),
                    std::to_string(answer.bands_size()), answer.result().variant(),
                    answer.pinned() ? "PINNED" : "", Join(ToVector(answer.notes()), "; ")});
    if (shaped)
      rows.back().insert(rows.back().begin() + kShapesColumn, std::to_string(answer.shapes_size()));
  }
  const std::string text =
      list.entries().empty() ? "Nothing has been published for it.\n" : Table(rows);
  Print(arguments.json ? JsonText(list) : text);
  return kExitDone;
}

int Pin(const PinOptions& arguments) {
  auto request = About<v1::PinWinnerRequest>(arguments);
  if (!arguments.entry.empty()) request.set_entry_id(ParseWhole("--entry", arguments.entry, 1));
  // Only a shipped winner can be pinned in a new database, and a mistake must not create one.
  if (request.entry_id() != 0) {
    RequireDatabase(arguments, "history");
  } else {
    RequireWinner(arguments, request);
  }
  return Change(arguments, request, "pinned");
}

int Unpin(const WinnerOptions& arguments) {
  RequireDatabase(arguments, "pin");
  return Change(arguments, About<v1::UnpinWinnerRequest>(arguments), "no longer pinned");
}

}  // namespace

void DeclarePins(Commands& commands) {
  commands.Add({kResultsGroup, "history", "List a kernel's winners, newest first",
                "warpsweep history scan --type i32"},
               History, [](Command& command, HistoryOptions& o) {
                 command.Problem(o).Model(o.gpu).Option("--limit", "N", o.limit,
                                                        "How many; default: 50");
               });
  commands.Add({kResultsGroup, "pin", "Keep a winner, whatever is found later",
                "warpsweep pin scan --type i32 --gpu H100"},
               Pin, [](Command& command, PinOptions& o) {
                 command.Problem(o).Model(o.gpu).Option(
                     "--entry", "N", o.entry,
                     "One that `history` lists; default: the current winner");
               });
  commands.Add(
      {kResultsGroup, "unpin", "Go back to the latest winner", "warpsweep unpin scan --type i32"},
      Unpin, [](Command& command, WinnerOptions& o) { command.Problem(o).Model(o.gpu); });
}

}  // namespace warpsweep
