#include "server/winners/answers.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "core/error.h"
#include "core/results/result.h"
#include "core/space/shapes.h"
#include "core/text.h"
#include "core/toolchain.h"
#include "core/units.h"
#include "db/band_merge.h"
#include "db/database.h"
#include "db/jobs.h"
#include "db/winners.h"
#include "kernels/registry.h"
#include "kernels/shared/item_type.h"
#include "kernels/shipped.h"
#include "server/winners/early_winners.h"

namespace warpsweep {

std::optional<v1::Problem> SizeTwin(v1::Problem problem) {
  const auto type = problem.options().find("type");
  if (type == problem.options().end() || std::ranges::count(ItemTypeNames(), type->second) == 0)
    return std::nullopt;
  const TypeInfo item = FindItemType(type->second);
  const std::string twin = fmt::format("i{}", 8 * item.bytes);
  const Family* family = StoredFamily(problem);
  const Twins twins = family == nullptr ? Twins::kNone : family->info().twins;
  const bool covered = twins == Twins::kAll || (twins == Twins::kIntegers && !item.floating());
  if (!covered || twin == item.name) return std::nullopt;
  (*problem.mutable_options())["type"] = twin;
  return problem;
}

bool IsPublishedTuning(const v1::Answer& answer) {
  return answer.environment().origin() == v1::ORIGIN_IMPORTED && answer.result().speedups().empty();
}

std::vector<v1::Answer> CurrentAnswers(db::Connection& db, const v1::Problem& problem,
                                       const std::vector<std::string>& reference_gpus) {
  const std::string name = ProblemName(problem);
  std::vector<v1::Answer> answers;
  std::map<std::string, uint64_t> evaluated;
  for (const db::WinnerKey& key : db::WinnerKeys(db, name)) {
    std::vector<v1::Answer> winners = db::CurrentWinners(db, key);
    const auto widest = std::ranges::max_element(
        winners, {}, [](const v1::Answer& each) { return each.result().speedups_size(); });
    if (widest != winners.begin()) {
      widest->add_notes(
          fmt::format("the overall winner is job {}'s, which covers more workloads than the later "
                      "job {}'s; `warpsweep history` has both",
                      widest->job_id(), winners.front().job_id()));
    }
    const std::vector<v1::ShapeWinner> shapes = db::MergeShapes(winners);
    // The winner with most workloads may be from before shapes had their own.
    const auto shaped = std::ranges::find_if(
        winners, [](const v1::Answer& each) { return !each.shapes().empty(); });
    if (shaped != winners.end() && shaped != widest)
      *widest->mutable_shape_axes() = shaped->shape_axes();
    v1::Answer& answer = answers.emplace_back(std::move(*widest));
    answer.mutable_shapes()->Assign(shapes.begin(), shapes.end());
    for (v1::Answer& band : db::Bands(db, key))
      *answer.add_bands() = std::move(*band.mutable_bands(0));
    evaluated[key.model] = db::CountEvaluated(db, name, key.model);
  }
  if (const Family* family = StoredFamily(problem)) {
    std::ranges::copy_if(
        ShippedAnswers(*family), std::back_inserter(answers),
        [&](const v1::Answer& answer) { return ProblemName(answer.problem()) == name; });
  }
  const ModelNames models = ModelsOf(answers);
  std::ranges::stable_sort(answers, {}, [&](const v1::Answer& answer) {
    const std::string& model = answer.environment().gpu().model();
    const auto named = std::ranges::find_if(reference_gpus, [&](const std::string& gpu) {
      return ModelsNamed(gpu, models).contains(model);
    });
    return std::tuple(IsPublishedTuning(answer), answer.environment().origin(),
                      named - reference_gpus.begin(), UINT64_MAX - evaluated[model]);
  });
  for (const v1::Answer& pin : db::Pins(db, name)) {
    const auto same_model = [&](const v1::Answer& answer) {
      return answer.environment().gpu().model() == pin.environment().gpu().model();
    };
    answers.insert(std::ranges::find_if(answers, same_model), pin);
    std::erase_if(answers, [&](const v1::Answer& answer) {
      return !answer.pinned() && same_model(answer) &&
             answer.environment().origin() == pin.environment().origin();
    });
  }
  return answers;
}

std::vector<v1::Answer> ApplicableAnswers(db::Connection& db, const v1::Problem& problem,
                                          const std::vector<std::string>& reference_gpus) {
  std::vector<v1::Answer> answers = CurrentAnswers(db, problem, reference_gpus);
  if (const auto twin = SizeTwin(problem)) {
    for (v1::Answer& answer : CurrentAnswers(db, *twin)) {
      if (!IsPublishedTuning(answer)) continue;
      *answer.mutable_problem() = problem;
      answer.add_notes("it was published for all items of this size");
      answers.push_back(std::move(answer));
    }
  }
  return answers;
}

void TakeBase(v1::Answer& answer) {
  v1::Variant base;
  base.set_name(kBase);
  (*answer.mutable_result() = MakeResult(base, {}, {})).set_origin(answer.environment().origin());
  answer.set_proven(false);
}

void NarrowToSize(db::Connection& db, uint64_t size, v1::Answer& answer) {
  if (answer.bands().empty()) {
    answer.set_proven(answer.proven() &&
                      std::ranges::count(WorkloadsOf(answer.result()), size, Elements) > 0);
    return answer.add_notes("it has no size bands, so this is the overall winner");
  }
  const uint64_t largest = answer.bands().rbegin()->max_elements();
  const Family* family = StoredFamily(answer.problem());
  const bool goes_on =
      family != nullptr ? family->GoesOnBeyond(largest) : largest >= kSaturatingSize;
  const uint64_t wanted = goes_on ? std::min(size, largest) : size;
  const auto holds = [&](const v1::Band& band) {
    return band.min_elements() <= wanted && wanted <= band.max_elements();
  };
  const auto band = std::ranges::find_if(answer.bands(), holds);
  if (band == answer.bands().end()) {
    TakeBase(answer);
    return answer.add_notes(
        fmt::format("nothing was measured around {} elements, so the base is the safe "
                    "choice; tune with --sizes to cover it",
                    FormatSize(size)));
  }
  *answer.mutable_result() = band->result();
  if (band->result().variant() != kBase && !Follows(band->sizes(), size)) {
    answer.set_proven(false);
    answer.add_notes(
        fmt::format("it is proven only on {}; the spec's size_multiple says which sizes to audit",
                    RuleText(band->sizes())));
  }
  // Bands may come from different jobs.
  const auto stored =
      db::FindBand(db, db::KeyOf(answer.problem(), answer.environment()), band->min_elements());
  if (stored && !answer.pinned() && !answer.has_shape()) {
    *answer.mutable_environment() = stored->environment();
    *answer.mutable_publish_time() = stored->publish_time();
    answer.set_job_id(stored->job_id());
    for (const std::string& warning : stored->warnings()) {
      AddOnce(warning, *answer.mutable_notes());
      AddOnce(warning, *answer.mutable_warnings());
    }
  }
  if (wanted != size) {
    answer.set_proven(false);
    answer.add_notes(
        fmt::format("{} is beyond the largest measured size; this is the answer for {}",
                    FormatSize(size), FormatSize(largest)));
  }
}

std::optional<v1::Answer> AnswerFor(db::Connection& db, const v1::Problem& problem,
                                    const v1::Environment& environment) {
  std::vector<v1::Answer> answers = ApplicableAnswers(db, problem);
  std::erase_if(answers, [&](const v1::Answer& answer) {
    const v1::Environment& there = answer.environment();
    // A replay stands in for its card, whichever recording of it that was.
    const bool of_this_card =
        there.recording_sha256() == environment.recording_sha256() ||
        (there.origin() == v1::ORIGIN_REPLAYED && there.gpu().model() == environment.gpu().model());
    return there.gpu().arch() != environment.gpu().arch() ||
           (environment.origin() == v1::ORIGIN_REPLAYED && !of_this_card);
  });
  std::ranges::stable_partition(answers, [&](const v1::Answer& answer) {
    return answer.environment().gpu().model() == environment.gpu().model();
  });
  return answers.empty() ? std::nullopt : std::optional(answers.front());
}

void MarkAge(const std::vector<v1::Environment>& environments, v1::Answer& answer) {
  const int64_t published =
      google::protobuf::util::TimeUtil::TimestampToMicroseconds(answer.publish_time());
  answer.set_age_seconds(std::max(0.0, static_cast<double>(db::Now() - published) / 1e6));

  MarkEarlyWinner(answer);

  const v1::Environment& then = answer.environment();
  const v1::Origin origin =
      then.origin() == v1::ORIGIN_SHIPPED ? v1::ORIGIN_MEASURED : then.origin();
  const auto now = std::ranges::find_if(environments, [&](const v1::Environment& other) {
    return other.origin() == origin && other.gpu().model() == then.gpu().model();
  });
  if (origin == v1::ORIGIN_IMPORTED || now == environments.end()) return;
  const std::string changes =
      ToolchainChanges(then.toolchain(), now->toolchain(), &answer.problem());
  if (changes.empty()) return;
  answer.set_stale(true);
  answer.add_notes(fmt::format("it is stale: {}; tune again to renew it", changes));
}

ModelNames ModelsOf(const std::vector<v1::Answer>& answers) {
  ModelNames models;
  for (const v1::Answer& answer : answers) models.insert(answer.environment().gpu().model());
  return models;
}

}  // namespace warpsweep
