#include "server/best.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <tuple>

#include "core/error.h"
#include "core/result.h"
#include "core/text.h"
#include "core/units.h"
#include "db/database.h"
#include "db/jobs.h"
#include "db/winners.h"
#include "kernels/registry.h"

namespace warpsweep {
namespace {

// From here on a GPU is saturated, so what wins keeps winning at larger sizes.
constexpr uint64_t kSaturatingSize = uint64_t{1} << 26;

v1::Problem ResolveProblem(db::Connection& db, const v1::Problem& asked) {
  if (!db::WinnerKeys(db, ProblemName(asked)).empty()) return asked;
  if (const Family* family = FindFamily(asked.kernel())) return family->Normalize(asked);
  std::vector<std::string> names = db::SearchedKernels(db);
  for (const std::string& name : names) {
    if (Lower(name) != Lower(Trim(asked.kernel()))) continue;
    v1::Problem problem = asked;
    problem.set_kernel(name);
    return problem;
  }
  for (const Family* family : Families()) {
    if (std::ranges::count(names, family->info().name) == 0) names.push_back(family->info().name);
  }
  throw BadInput("unknown kernel {}; {}", Quote(asked.kernel()), Suggest(asked.kernel(), names));
}

// Makes `answer` that of the band which holds `size`.
void AnswerForSize(const std::vector<v1::Answer>& bands, uint64_t size, v1::Answer& answer) {
  if (bands.empty()) return answer.add_notes("it has no size bands, so this is the overall winner");
  const uint64_t largest = bands.back().bands(0).max_elements();
  const bool beyond = size > largest && largest >= kSaturatingSize;
  for (const v1::Answer& stored : bands) {
    const v1::Band& band = stored.bands(0);
    const uint64_t wanted = beyond ? largest : size;
    if (wanted < band.min_elements() || wanted > band.max_elements()) continue;
    answer = stored;
    answer.clear_bands();
    *answer.mutable_result() = band.result();
    if (beyond) {
      answer.add_notes(
          fmt::format("{} is beyond the largest measured size; this is the answer for {}",
                      FormatSize(size), FormatSize(largest)));
    }
    return;
  }
  v1::Variant base;
  base.set_name(kBase);
  *answer.mutable_result() = MakeResult(base, {}, {});
  answer.mutable_result()->set_origin(answer.environment().origin());
  answer.add_notes(
      fmt::format("nothing was measured around {} elements, so the base is the safe "
                  "choice; tune with --sizes to cover it",
                  FormatSize(size)));
}

void MarkStale(const std::vector<v1::Environment>& environments, v1::Answer& answer) {
  const v1::Environment& then = answer.environment();
  const auto now = std::ranges::find_if(environments, [&](const v1::Environment& other) {
    return other.origin() == then.origin() && other.gpu().model() == then.gpu().model();
  });
  if (now == environments.end() || SameToolchain(*now, then)) return;
  const v1::Toolchain& a = then.toolchain();
  const v1::Toolchain& b = now->toolchain();
  std::vector<std::string> changes;
  for (const auto& [part, before, after] :
       {std::tuple("driver", a.driver(), b.driver()), std::tuple("NVRTC", a.nvrtc(), b.nvrtc()),
        std::tuple("CCCL", a.cccl(), b.cccl()),
        std::tuple("flags", Join(ToVector(a.flags()), " "), Join(ToVector(b.flags()), " ")),
        std::tuple("source", a.source_sha256().substr(0, 8), b.source_sha256().substr(0, 8))}) {
    if (before != after) changes.push_back(fmt::format("{} {} is now {}", part, before, after));
  }
  answer.set_stale(true);
  answer.add_notes(fmt::format("it is stale: {}; tune again to renew it", Join(changes)));
}

// One for each model, from its most trustworthy origin, the reference model's first.
std::vector<v1::Answer> AllAnswers(db::Connection& db, const std::string& problem, uint64_t size,
                                   const std::vector<v1::Environment>& environments,
                                   const std::vector<std::string>& reference_gpus) {
  std::vector<db::WinnerKey> keys = db::WinnerKeys(db, problem);
  keys.erase(std::ranges::unique(keys, {}, &db::WinnerKey::model).begin(), keys.end());
  std::ranges::stable_sort(keys, {}, [&](const db::WinnerKey& key) {
    const auto named = std::ranges::find_if(
        reference_gpus, [&](const std::string& gpu) { return NamesModel(gpu, key.model); });
    return std::tuple(key.origin, named - reference_gpus.begin(),
                      UINT64_MAX - db::CountEvaluated(db, problem, key.model));
  });
  std::vector<v1::Answer> answers;
  for (const db::WinnerKey& key : keys) {
    v1::Answer& answer = answers.emplace_back(db::WidestWinner(db, key));
    const std::vector<v1::Answer> bands = db::Bands(db, key);
    if (size != 0) AnswerForSize(bands, size, answer);
    for (const v1::Answer& band : bands) *answer.add_bands() = band.bands(0);
    const int64_t published =
        google::protobuf::util::TimeUtil::TimestampToMicroseconds(answer.publish_time());
    answer.set_age_seconds(std::max(0.0, static_cast<double>(db::Now() - published) / 1e6));
    MarkStale(environments, answer);
  }
  return answers;
}

std::string WhyNone(const v1::GetBestRequest& request, const std::string& problem,
                    const std::vector<v1::Answer>& answers) {
  std::vector<std::string> known;
  known.reserve(answers.size());
  for (const v1::Answer& answer : answers) {
    const v1::Gpu& gpu = answer.environment().gpu();
    known.push_back(gpu.arch().empty() ? gpu.model()
                                       : fmt::format("{} ({})", gpu.model(), gpu.arch()));
  }
  const std::string place = Trim(request.gpu() + " " + request.arch());
  return fmt::format("there is no result for {}{}{}; run `warpsweep tune` or `warpsweep submit`",
                     problem, place.empty() ? "" : " on " + Quote(place),
                     known.empty() ? "" : ", only on " + Join(known));
}

}  // namespace

v1::GetBestResponse GetBest(db::Connection& db, const v1::GetBestRequest& request,
                            const std::vector<std::string>& reference_gpus) {
  std::string arch = request.arch().empty() ? "" : ParseArch(request.arch());
  v1::GetBestResponse response;
  const std::string problem =
      ProblemName(*response.mutable_problem() = ResolveProblem(db, request.problem()));
  const std::vector<v1::Environment> environments = db::Environments(db);
  const auto all = AllAnswers(db, problem, request.size(), environments, reference_gpus);

  const auto take = [&](v1::Match match, const std::string& model) {
    for (const v1::Answer& answer : all) {
      const v1::Gpu& gpu = answer.environment().gpu();
      if (!arch.empty() && gpu.arch() != arch) continue;
      if (!model.empty() && !NamesModel(model, gpu.model())) continue;
      *(response.has_answer() ? response.add_others() : response.mutable_answer()) = answer;
      response.set_match(match);
    }
  };
  if (!request.gpu().empty()) {
    take(v1::MATCH_MODEL, request.gpu());
    for (const v1::Environment& known : environments) {
      if (arch.empty() && NamesModel(request.gpu(), known.gpu().model())) arch = known.gpu().arch();
    }
  }
  if (!response.has_answer() && !arch.empty()) take(v1::MATCH_ARCHITECTURE, "");
  if (request.gpu().empty() && arch.empty()) take(v1::MATCH_ANY, "");
  if (!response.has_answer()) {
    response.set_match(v1::MATCH_NONE);
    response.set_message(WhyNone(request, problem, all));
  }
  return response;
}

}  // namespace warpsweep
