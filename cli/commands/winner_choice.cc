#include "cli/commands/winner_choice.h"

#include <algorithm>
#include <set>

#include "cli/client/session.h"
#include "cli/flags/job_spec.h"
#include "cli/flags/kernel_file.h"
#include "cli/print/table.h"
#include "core/error.h"
#include "core/space/workload.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/winners/cccl_json.h"
#include "kernels/registry.h"

namespace warpsweep {
namespace {

using Answers = std::vector<v1::Answer>;

std::vector<std::string> KernelNames(const WinnerChoiceFlags& arguments) {
  std::vector<std::string> names;
  for (const std::string& list : arguments.kernels) {
    // A comma may be part of a path, or of a template's arguments.
    const bool single = NamesFile(list) || list.find('<') != std::string::npos;
    std::ranges::copy(single ? std::vector{list} : Split(list, ','), std::back_inserter(names));
  }
  return names;
}

// Winners of one origin may stand in for another's, so a model can have several.
Answers EveryOrigin(const WinnerChoiceFlags& arguments) {
  if (!arguments.source.empty() && arguments.kernels.empty())
    throw BadInput("--source needs a kernel: reduce or scan");
  v1::ListWinnersRequest request;
  for (const std::string& list : arguments.archs) {
    for (const std::string& arch : Split(list, ',')) {
      if (Lower(arch) != "all") request.add_archs(ParseArch(arch));
    }
  }
  request.set_gpu(Printable(Trim(arguments.gpu), 256));
  request.set_origin(ParseOrigin(arguments.origin));
  const ProblemFlags filter{"", Join(arguments.types, ","), arguments.offset, arguments.source,
                            arguments.options};

  Session session(arguments, Coordinator::Role::kRead);
  v1::ListWinnersRequest by_name = request;
  *by_name.mutable_options() = MakeProblem(filter, std::nullopt).options();
  std::set<std::string> exact;  // A spec or a source means that very version of its kernel.
  for (const std::string& kernel : KernelNames(arguments)) {
    if (!NamesFile(kernel) && arguments.source.empty()) {
      by_name.add_kernels(Printable(kernel, 256));
      continue;
    }
    ProblemFlags one = NamesFile(kernel) ? ProblemFlags() : filter;
    one.kernel = kernel;
    v1::GetBestRequest lookup;
    *lookup.mutable_problem() = StoredProblem(one);
    const v1::GetBestResponse best = session.Call(lookup);
    if (!best.has_answer()) Say("warpsweep: " + best.message());
    exact.insert(ProblemName(best.problem()));
  }
  const auto list = [&](const v1::ListWinnersRequest& asked) {
    const auto count = [](const auto& all) { return all.answers_size(); };
    return ToVector(session.List(asked, UINT32_MAX, count).answers());
  };
  Answers answers = exact.empty() || !by_name.kernels().empty() ? list(by_name) : Answers();
  for (v1::Answer& answer : exact.empty() ? Answers() : list(request)) {
    if (exact.contains(ProblemName(answer.problem()))) answers.push_back(std::move(answer));
  }
  return answers;
}

Answers FirstOfEachModel(Answers answers) {
  std::set<std::tuple<std::string, std::string, std::string>> seen;
  Answers first;
  for (v1::Answer& answer : answers) {
    const v1::Gpu& gpu = answer.environment().gpu();
    if (seen.emplace(ProblemName(answer.problem()), gpu.arch(), gpu.model()).second)
      first.push_back(std::move(answer));
  }
  return first;
}

bool HasNoArch(const v1::Answer& answer) {
  return ArchNumber(answer.environment().gpu().arch()) == 0;
}

Answers OfCub(const WinnerChoiceFlags& arguments, Answers answers) {
  const bool named = !answers.empty() && !arguments.kernels.empty();
  std::erase_if(answers, [](const v1::Answer& answer) {
    return KindOf(answer.problem()) != KernelKind::kFamily;
  });
  if (answers.empty() && named)
    Say(fmt::format("Format {} is for CUB's kernels; your own take --format header",
                    arguments.format));
  std::erase_if(answers, HasNoArch);
  return answers;
}

std::set<std::string> ParameterNames(const v1::Answer& answer) {
  std::set<std::string> names;
  for (const auto& field : answer.base().params().fields()) names.insert(field.first);
  return names;
}

}  // namespace

Answers Winners(const WinnerChoiceFlags& arguments) {
  return FirstOfEachModel(EveryOrigin(arguments));
}

Answers CubWinners(const WinnerChoiceFlags& arguments) {
  return OfCub(arguments, Winners(arguments));
}

Answers FileWinners(const WinnerChoiceFlags& arguments) {
  if (arguments.kernels.empty()) return CubWinners(arguments);
  Answers answers = Winners(arguments);
  std::erase_if(answers, [](const v1::Answer& answer) {
    return KindOf(answer.problem()) == KernelKind::kFamily ? HasNoArch(answer)
                                                           : ParameterNames(answer).empty();
  });
  return answers;
}

Answers CcclWinners(const WinnerChoiceFlags& arguments) {
  Answers answers = CubWinners(arguments);
  std::erase_if(answers, [](const v1::Answer& answer) { return !FitsCcclJson(answer); });
  return answers;
}

Answers CubHeaderWinners(const WinnerChoiceFlags& arguments) {
  const bool imported =
      arguments.include_imported || ParseOrigin(arguments.origin) == v1::ORIGIN_IMPORTED;
  Answers chosen;
  std::set<std::string> covered;
  for (v1::Answer& answer : OfCub(arguments, EveryOrigin(arguments))) {
    const v1::Gpu& gpu = answer.environment().gpu();
    const std::string on_arch = ProblemName(answer.problem()) + " on " + gpu.arch();
    const std::string on_model = ProblemName(answer.problem()) + " on " + OneLine(gpu.model());
    const bool reference = !covered.contains(on_arch);
    const std::string& place = reference ? on_arch : on_model;
    // A tuning from a list names no real model, so it can only stand for an architecture.
    const bool left_out =
        !imported && !answer.pinned() && answer.environment().origin() == v1::ORIGIN_IMPORTED;
    if (!reference &&
        (covered.contains(on_model) || left_out || answer.result().speedups().empty()))
      continue;
    if (left_out) {
      Say(fmt::format("The imported winner of {} is left out; --include-imported takes it", place));
      continue;
    }
    if (answer.stale())
      Say(fmt::format("The winner of {} is stale; `warpsweep best` says why", place));
    covered.insert({on_arch, on_model});
    chosen.push_back(std::move(answer));
  }
  return chosen;
}

Answers OwnWinners(const WinnerChoiceFlags& arguments) {
  Answers answers = Winners(arguments);
  const bool of_cub = !answers.empty() && !arguments.kernels.empty();
  std::erase_if(answers,
                [](const v1::Answer& answer) { return answer.base().params().fields().empty(); });
  if (answers.empty() && of_cub)
    throw BadInput("format {} is for your own kernels; CUB's take --format cub", arguments.format);
  if (answers.empty()) return {};
  const v1::Answer last = std::ranges::max(answers, {}, &v1::Answer::job_id);
  const v1::Problem& latest = last.problem();
  std::erase_if(answers, [&](const v1::Answer& answer) {
    if (answer.problem().kernel() != latest.kernel()) {
      throw BadInput("format {} holds one kernel; name one, such as {}", arguments.format,
                     latest.kernel());
    }
    if (ProblemName(answer.problem()) != ProblemName(latest)) return true;
    if (ParameterNames(answer) == ParameterNames(last)) return false;
    Say(fmt::format("{} is left out, since it was tuned with other parameters than {}",
                    Quote(answer.environment().gpu().model()),
                    Quote(last.environment().gpu().model())));
    return true;
  });
  for (const v1::Answer& answer : answers) {
    for (const std::string& warning : answer.warnings())
      Say(fmt::format("WARNING for {}: {}", answer.environment().gpu().model(), warning));
  }
  return answers;
}

Answers OwnHeaderWinners(const WinnerChoiceFlags& arguments) {
  Answers answers = OwnWinners(arguments);
  for (const v1::Answer& answer : answers) {
    if (!HasNoArch(answer)) continue;
    Say(
        fmt::format("{} is left out, since its architecture is not known; if it is NVIDIA's, "
                    "import it with --arch",
                    Quote(answer.environment().gpu().model())));
  }
  std::erase_if(answers, HasNoArch);
  return answers;
}

}  // namespace warpsweep
