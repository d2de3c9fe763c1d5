#include "server/winners/best.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "core/error.h"
#include "core/gpu_names.h"
#include "core/results/result.h"
#include "core/text.h"
#include "core/units.h"
#include "db/jobs.h"
#include "db/winners.h"
#include "kernels/registry.h"
#include "kernels/shipped.h"
#include "server/store/page.h"
#include "server/winners/answers.h"
#include "server/winners/shape_choice.h"

namespace warpsweep {
namespace {

bool HasOrigin(const v1::Answer& answer, v1::Origin wanted) {
  return wanted == v1::ORIGIN_UNSPECIFIED || answer.environment().origin() == wanted;
}

// Returns an answer for each model, from its most trustworthy origin. The reference model comes
// first.
std::vector<v1::Answer> ModelAnswers(db::Connection& db, const v1::GetBestRequest& request,
                                     const v1::Problem& problem,
                                     const std::vector<std::string>& reference_gpus) {
  CheckSize(request.at());
  Shape at = request.at();
  if (at.mutable_fields()->erase("elements") > 0 && request.size() != 0)
    throw BadInput("the size is given twice, as `elements` and by itself; leave one out");
  const uint64_t size = std::max(request.size(), Elements(request.at()));
  if (request.nearest() && at.fields().empty())
    throw BadInput("--nearest needs a shape, such as --at M=4096,N=1024");
  std::vector<v1::Answer> answers;
  std::set<std::string> models;
  for (v1::Answer& answer : ApplicableAnswers(db, problem, reference_gpus)) {
    if (!HasOrigin(answer, request.origin()) ||
        !models.insert(answer.environment().gpu().model()).second)
      continue;
    answer.set_proven(true);
    if (!at.fields().empty()) NarrowToShape(at, request.nearest(), answer);
    const bool unknown_shape = !answer.proven() && answer.bands().empty();
    if (size != 0 && !unknown_shape) NarrowToSize(db, size, answer);
    answers.push_back(std::move(answer));
  }
  return answers;
}

// Adds the problems of `types` that a published tuning of one of `all` may cover.
void AddTwins(const std::string& types, std::map<std::string, v1::Problem>& all) {
  for (auto [name, problem] : std::map(all)) {
    if (!problem.options().contains("type")) continue;
    for (const std::string& type : Split(Lower(types), ',')) {
      (*problem.mutable_options())["type"] = type;
      if (const auto twin = SizeTwin(problem); twin && ProblemName(*twin) == name)
        all.emplace(ProblemName(problem), problem);
    }
  }
}

// Refuses kernels and options that are unknown, since a misspelling would only find nothing.
std::vector<v1::Problem> SelectProblems(db::Connection& db, const v1::ListWinnersRequest& request) {
  std::map<std::string, v1::Problem> all;
  for (const v1::Problem& problem : db::WinnerProblems(db)) all[ProblemName(problem)] = problem;
  std::map<std::string, std::set<std::string>> known;
  for (const Family* family : Families()) {
    for (const v1::Answer& answer : ShippedAnswers(*family))
      all[ProblemName(answer.problem())] = answer.problem();
    for (const OptionInfo& option : family->info().options)
      known[option.name].insert(option.values.begin(), option.values.end());
  }
  for (const auto& [name, problem] : all) {
    for (const auto& option : problem.options()) known[option.first].insert(option.second);
  }
  if (request.options().contains("type")) AddTwins(request.options().at("type"), all);
  std::set<std::string> kernels;
  for (const std::string& kernel : request.kernels()) {
    v1::Problem asked;
    asked.set_kernel(kernel);
    kernels.insert(ResolveProblem(db, asked).kernel());
  }
  std::erase_if(all, [&](const auto& entry) {
    return !kernels.empty() && !kernels.contains(entry.second.kernel());
  });
  for (const auto& option : request.options()) {
    const std::vector<std::string> values = Split(Lower(option.second), ',');
    const std::set<std::string>& choices = known[option.first];
    if (choices.empty()) throw BadInput("no kernel has an option {}", Quote(option.first));
    for (const std::string& value : values) {
      if (choices.contains(value)) continue;
      throw BadInput("unknown {} {}; {}", option.first, Quote(value),
                     Suggest(value, {choices.begin(), choices.end()}));
    }
    std::erase_if(all, [&](const auto& entry) {
      const auto own = entry.second.options().find(option.first);
      return own == entry.second.options().end() || std::ranges::count(values, own->second) == 0;
    });
  }
  std::vector<v1::Problem> problems;
  for (auto& [name, problem] : all) problems.push_back(std::move(problem));
  return problems;
}

std::string ArchOfModel(const std::string& gpu, const ModelNames& known,
                        const std::vector<v1::Environment>& environments) {
  const ModelNames named = ModelsNamed(gpu, known);
  for (const v1::Environment& card : environments) {
    if (named.contains(card.gpu().model()) && !card.gpu().arch().empty()) return card.gpu().arch();
  }
  return ArchOfCard(gpu);
}

std::string WhyNone(db::Connection& db, const v1::GetBestRequest& request, const v1::Problem& asked,
                    const std::vector<v1::Answer>& answers) {
  const std::string problem = ProblemName(asked);
  if (answers.empty() && IsOwnKernel(asked)) {
    for (const v1::Problem& other : db::WinnerProblems(db)) {
      const bool alike = other.kernel() == asked.kernel() && ProblemName(other) != problem;
      if (!alike || StoredFamily(other) != nullptr) continue;
      return fmt::format(
          "there is no result for {}, only for another version or a recording of it; tune it, or "
          "give the name {} in place of the file",
          problem, Quote(asked.kernel()));
    }
  }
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

v1::Problem ResolveProblem(db::Connection& db, const v1::Problem& asked) {
  if (!db::WinnerKeys(db, ProblemName(asked)).empty()) return asked;
  const Family* family = FindFamily(asked);
  if (family != nullptr && (!asked.options().empty() || ReservesName(asked.kernel())))
    return family->Normalize(asked);
  if (IsOwnKernel(asked)) return asked;
  // A spec's name stands for its latest version that has a winner.
  for (const v1::Problem& known : db::WinnerProblems(db)) {
    if (!asked.options().empty() || Lower(known.kernel()) != Lower(Trim(asked.kernel()))) continue;
    // So does a recording's name, where a family would otherwise hide it.
    const KernelKind kind = KindOf(known);
    if (kind == KernelKind::kSpec || (kind == KernelKind::kRecorded && family != nullptr))
      return known;
  }
  if (family != nullptr) return family->Normalize(asked);
  std::vector<std::string> names = db::SearchedKernels(db);
  for (const std::string& name : names) {
    if (Lower(name) != Lower(Trim(asked.kernel()))) continue;
    v1::Problem problem = asked;
    problem.set_kernel(name);
    return problem;
  }
  for (const Family* each : Families()) {
    if (std::ranges::count(names, each->info().name) == 0) names.push_back(each->info().name);
  }
  throw BadInput("unknown kernel {}; {}", Quote(asked.kernel()), Suggest(asked.kernel(), names));
}

v1::GetBestResponse GetBest(db::Connection& db, const v1::GetBestRequest& request,
                            const std::vector<std::string>& reference_gpus) {
  std::string arch = request.arch().empty() ? "" : ParseArch(request.arch());
  v1::GetBestResponse response;
  *response.mutable_problem() = ResolveProblem(db, request.problem());
  const std::vector<v1::Environment> environments = db::Environments(db);
  response.mutable_problem()->clear_source();
  std::vector<v1::Answer> all = ModelAnswers(db, request, response.problem(), reference_gpus);
  for (v1::Answer& answer : all) MarkAge(environments, answer);

  const ModelNames known = request.gpu().empty() ? ModelNames() : db::KnownModels(db);
  const ModelNames named = ModelsNamed(request.gpu(), ModelsOf(all), known);

  const auto take = [&](v1::Match match) {
    // Once an answer is moved out, `all` is not read again.
    for (v1::Answer& answer : all) {
      const v1::Gpu& gpu = answer.environment().gpu();
      if (!arch.empty() && gpu.arch() != arch) continue;
      if (match == v1::MATCH_MODEL && !named.contains(gpu.model())) continue;
      *(response.has_answer() ? response.add_others() : response.mutable_answer()) =
          std::move(answer);
      response.set_match(match);
    }
  };
  if (!request.gpu().empty()) {
    take(v1::MATCH_MODEL);
    if (arch.empty()) arch = ArchOfModel(request.gpu(), known, environments);
  }
  if (!response.has_answer() && !arch.empty()) take(v1::MATCH_ARCHITECTURE);
  if (request.gpu().empty() && arch.empty()) take(v1::MATCH_ANY);
  if (!response.has_answer()) {
    response.set_match(v1::MATCH_NONE);
    response.set_message(WhyNone(db, request, response.problem(), all));
  }
  return response;
}

v1::ListWinnersResponse ListWinners(db::Connection& db, const v1::ListWinnersRequest& request,
                                    const std::vector<std::string>& reference_gpus) {
  const Page page(request.page_size(), request.page_token());
  std::set<std::string> archs;
  for (const std::string& arch : request.archs()) archs.insert(ParseArch(arch));
  const std::vector<v1::Environment> environments = db::Environments(db);
  const ModelNames known = db::KnownModels(db);
  v1::ListWinnersResponse response;
  uint64_t position = 0;
  for (const v1::Problem& problem : SelectProblems(db, request)) {
    std::vector<v1::Answer> answers = request.options().contains("type")
                                          ? ApplicableAnswers(db, problem, reference_gpus)
                                          : CurrentAnswers(db, problem, reference_gpus);
    std::ranges::stable_sort(answers, {}, [](const v1::Answer& answer) {
      return ArchNumber(answer.environment().gpu().arch());
    });
    const ModelNames named = ModelsNamed(request.gpu(), ModelsOf(answers), known);
    for (v1::Answer& answer : answers) {
      const v1::Gpu& gpu = answer.environment().gpu();
      const bool wanted = HasOrigin(answer, request.origin()) &&
                          (archs.empty() || archs.contains(gpu.arch())) &&
                          named.contains(gpu.model());
      if (!wanted || position++ < page.token) continue;
      if (position > page.token + page.size) {
        response.set_next_page_token(std::to_string(position - 1));
        return response;
      }
      MarkAge(environments, *response.add_answers() = std::move(answer));
    }
  }
  return response;
}

}  // namespace warpsweep
