#include "server/winners/import_winners.h"

#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/error.h"
#include "core/results/result.h"
#include "core/space/shapes.h"
#include "core/space/value.h"
#include "core/text.h"
#include "core/units.h"
#include "db/winners.h"
#include "kernels/registry.h"
#include "kernels/variant_name.h"
#include "server/winners/answers.h"

namespace warpsweep {
namespace {

constexpr int kMaxAnswers = 10'000;
constexpr size_t kMaxTextBytes = 256;

void CheckFigures(const v1::Result& result) {
  std::vector<double> figures{result.score(), result.min(), result.mean(), result.max()};
  for (const v1::Speedup& speedup : result.speedups()) {
    CheckSize(speedup.workload());
    figures.push_back(speedup.speedup());
  }
  if (!AreValidTimes(figures)) {
    throw BadInput("variant {} has a speedup that is zero, negative or not finite",
                   Quote(result.variant()));
  }
}

void CheckBands(const google::protobuf::RepeatedPtrField<v1::Band>& bands) {
  uint64_t covered = 0;
  for (const v1::Band& band : bands) {
    if (band.min_elements() <= covered || band.max_elements() < band.min_elements() ||
        band.max_elements() > kMaxElements) {
      throw BadInput("its size bands overlap, or are out of order or range");
    }
    covered = band.max_elements();
  }
}

// Everything that reaches generated code is made again from the variant's name.
void Rebuild(const Family& family, const v1::Problem& problem, v1::Result& result) {
  const v1::Variant variant = ParseVariant(family, problem, result.variant());
  result.set_variant(variant.name());
  result.set_algorithm(variant.algorithm());
  result.mutable_params()->MergeFrom(variant.params());
  result.set_policy(family.Resolve(problem, variant).value_or(Policy()).text);
}

// Returns the names of the fields, each of which must hold a plain value.
std::set<std::string> NamesOf(const google::protobuf::Struct& values) {
  std::set<std::string> names;
  for (const auto& [name, value] : values.fields()) {
    FromProto(value);
    names.insert(name);
  }
  return names;
}

// A user's kernel comes without its spec, so its base is all that says what the parameters are.
void CopyOwnParts(const v1::Answer& given, v1::Answer& answer) {
  if (NamesOf(given.base().params()).empty()) throw UnknownKernel(given.problem().kernel());
  *answer.mutable_problem() = given.problem();
  answer.mutable_problem()->clear_source();
  *answer.mutable_base() = given.base();
  *answer.mutable_real_parameters() = given.real_parameters();
  answer.set_constrained(given.constrained());
}

void CopyShapes(const v1::Answer& given, v1::Answer& answer) {
  *answer.mutable_shape_axes() = given.shape_axes();
  const std::set<std::string> axes(given.shape_axes().begin(), given.shape_axes().end());
  std::set<std::string> seen;
  for (const v1::ShapeWinner& shape : given.shapes()) {
    if (axes.empty() || std::ssize(axes) != given.shape_axes_size() ||
        NamesOf(shape.shape()) != axes)
      throw BadInput("a shape has other axes than shape_axes lists");
    if (!seen.insert(WorkloadName(shape.shape())).second)
      throw BadInput("it has shape {} twice", Quote(WorkloadName(shape.shape())));
    CheckBands(shape.bands());
    (*answer.add_shapes() = shape).clear_job_id();
  }
  if (seen.empty()) answer.clear_shape_axes();
}

// A family's shapes reach generated code as numbers, so they must be values of its axes.
void CheckShapes(const Family& family, const v1::Answer& answer) {
  if (!answer.shapes().empty() && ToVector(answer.shape_axes()) != family.ShapeAxes())
    throw BadInput("its shapes have other axes than the family's");
  for (const v1::ShapeWinner& winner : WinnersByShape(answer, family.ShapeAxes())) {
    for (const AxisInfo& axis : family.info().axes) {
      if (axis.shape) axis.Check(FromProto(winner.shape().fields().at(axis.name)));
    }
  }
}

v1::Answer Clean(const v1::Answer& given) {
  const Family* family = StoredFamily(given.problem());
  v1::Answer answer;
  if (family != nullptr) {
    *answer.mutable_problem() = family->Normalize(given.problem());
  } else {
    CopyOwnParts(given, answer);
  }
  v1::Environment& environment = *answer.mutable_environment() = given.environment();
  if (family != nullptr || !environment.gpu().arch().empty())
    environment.mutable_gpu()->set_arch(ParseArch(environment.gpu().arch()));
  environment.mutable_gpu()->set_model(Printable(environment.gpu().model(), kMaxTextBytes));
  environment.set_provenance(Printable(environment.provenance(), kMaxTextBytes));
  if (environment.gpu().model().empty()) throw BadInput("it names no GPU model");
  CheckBands(given.bands());
  *answer.mutable_result() = given.result();
  *answer.mutable_bands() = given.bands();
  CopyShapes(given, answer);
  if (family != nullptr) CheckShapes(*family, answer);
  ChangeEachPlace(answer, [&](const Place& /*place*/, v1::Result& result) {
    CheckFigures(result);
    result.set_confirmed(false);
    if (family != nullptr) {
      if (result.variant() != kBase) Rebuild(*family, answer.problem(), result);
    } else if (!std::ranges::includes(NamesOf(answer.base().params()), NamesOf(result.params()))) {
      throw BadInput("variant {} has a parameter that the base lacks", Quote(result.variant()));
    }
  });
  for (const std::string& note : given.notes()) answer.add_notes(Printable(note, kMaxTextBytes));
  for (const std::string& warning : given.warnings())
    answer.add_warnings(Printable(warning, kMaxTextBytes));
  SetOrigin(v1::ORIGIN_IMPORTED, answer);
  return answer;
}

// Keeps the answers' order. Of several answers for one problem and model, only the best score is
// kept.
std::vector<v1::Answer> CleanAll(const v1::ImportWinnersRequest& request) {
  std::vector<v1::Answer> answers;
  std::map<std::pair<std::string, std::string>, size_t> places;
  for (const v1::Answer& given : request.answers()) {
    try {
      answers.push_back(Clean(given));
    } catch (const Error& error) {
      throw BadInput("the winner of {} on {}: {}", Quote(ProblemName(given.problem())),
                     Quote(given.environment().gpu().arch()), error.what());
    }
    v1::Answer& last = answers.back();
    const auto [place, added] = places.try_emplace(
        {ProblemName(last.problem()), last.environment().gpu().model()}, answers.size() - 1);
    if (added) continue;
    if (v1::Answer& rival = answers[place->second]; last.result().score() > rival.result().score())
      rival.Swap(&last);
    answers.pop_back();
  }
  return answers;
}

}  // namespace

v1::ImportWinnersResponse ImportWinners(Store& store, const v1::ImportWinnersRequest& request) {
  constexpr size_t kAnswersPerStep = 32;
  if (request.answers_size() > kMaxAnswers)
    throw BadInput("there are over {} winners", kMaxAnswers);
  const std::vector<v1::Answer> answers = CleanAll(request);
  v1::ImportWinnersResponse response;
  size_t next = 0;
  store.WriteInSteps([&](db::Connection& db) {
    for (const size_t end = std::min(answers.size(), next + kAnswersPerStep); next < end; ++next) {
      const v1::Answer& answer = answers[next];
      const auto same = [&](v1::Answer stored) {
        stored.clear_publish_time();
        return google::protobuf::util::MessageDifferencer::Equals(stored, answer);
      };
      if (std::ranges::any_of(CurrentAnswers(db, answer.problem()), same)) continue;
      db::Publish(db, answer);
      response.set_added(response.added() + 1);
    }
    return next < answers.size();
  });
  return response;
}

}  // namespace warpsweep
