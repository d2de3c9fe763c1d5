#include "server/winners/shape_choice.h"

#include <algorithm>
#include <limits>

#include "core/error.h"
#include "core/results/result.h"
#include "core/text.h"
#include "server/winners/answers.h"

namespace warpsweep {
namespace {

// Returns the axes that `at` names, once they are known to make a shape of the answer.
std::vector<std::string> CheckAxes(const Shape& at, const v1::Answer& answer) {
  const std::vector<std::string> known = answer.shapes().empty()
                                             ? CommonAxes(WorkloadsOf(answer.result()))
                                             : ToVector(answer.shape_axes());
  const std::string& kernel = answer.problem().kernel();
  const std::vector<std::string> given = CommonAxes({at});
  for (const std::string& axis : given) {
    if (std::ranges::count(known, axis) > 0) continue;
    throw BadInput("the shapes of {} have no axis {}; {}", kernel, Quote(axis),
                   known.empty() ? "it has only sizes, which --size names" : Suggest(axis, known));
  }
  for (const std::string& axis : answer.shape_axes()) {
    if (!at.fields().contains(axis))
      throw BadInput("the shape lacks {}; a shape of {} has {}", axis, kernel, Join(known));
  }
  return given;
}

}  // namespace

void NarrowToShape(const Shape& at, bool nearest, v1::Answer& answer) {
  const std::vector<v1::ShapeWinner> winners = WinnersByShape(answer, CheckAxes(at, answer));
  const auto distance = [&](const v1::ShapeWinner& each) {
    return HasShape(each.shape(), at)
               ? -1
               : Distance(at, each.shape()).value_or(std::numeric_limits<double>::infinity());
  };
  const auto winner = std::ranges::min_element(winners, {}, distance);
  const bool near = winner != winners.end() && Distance(at, winner->shape());
  const bool tuned = near && HasShape(winner->shape(), at);
  if (!tuned && !(nearest && near)) {
    TakeBase(answer);
    answer.clear_bands();
    *answer.mutable_shape() = at;
    return answer.add_notes(fmt::format(
        "{} was not tuned, so the base is the safe choice{}", WorkloadName(at),
        near ? "; --nearest gives the winner of " + WorkloadName(winner->shape()) : ""));
  }
  *answer.mutable_shape() = winner->shape();
  *answer.mutable_result() = winner->result();
  *answer.mutable_bands() = winner->bands();
  if (winner->job_id() != 0) answer.set_job_id(winner->job_id());
  if (tuned) return;
  answer.set_proven(false);
  answer.add_notes(fmt::format(
      "{} was not tuned; this is the winner of the nearest shape, and is not proven for it",
      WorkloadName(at)));
  if (!answer.constrained() || answer.result().variant() == kBase) return;
  const char* warning =
      "the spec's constraints name an axis, so check that they allow this variant on your shape";
  AddOnce(warning, *answer.mutable_notes());
  AddOnce(warning, *answer.mutable_warnings());
}

}  // namespace warpsweep
