#include "formats/spec/writers/patch_writer.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <set>

#include "core/results/result.h"
#include "core/space/shapes.h"
#include "core/text.h"
#include "formats/spec/writers/launch_advice.h"
#include "os/paths.h"
#include "spec/code/code.h"
#include "spec/code/code_text.h"
#include "spec/code/kernel_sites.h"

namespace warpsweep {
namespace {

namespace fs = std::filesystem;

constexpr size_t kContextLines = 3;

// Each line keeps its ending, so that the patch fits a file with any line endings.
std::vector<std::string_view> LinesOf(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

std::string DiffLine(char mark, std::string_view line) {
  return mark + std::string(line) +
         (line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
}

std::string DiffPath(const char* side, const fs::path& path) {
  const std::string name = side + path.string();
  const std::string escaped = absl::CEscape(name);
  return escaped == name && name.find(' ') == std::string::npos ? name : '"' + escaped + '"';
}

// Both texts must have the same number of lines.
std::string Diff(const fs::path& path, std::string_view old_text, std::string_view new_text) {
  const std::vector<std::string_view> before = LinesOf(old_text);
  const std::vector<std::string_view> after = LinesOf(new_text);
  std::vector<std::pair<size_t, size_t>> hunks;
  for (size_t i = 0; i < before.size(); ++i) {
    if (before[i] == after.at(i)) continue;
    const size_t begin = i - std::min(i, kContextLines);
    if (hunks.empty() || hunks.back().second < begin) hunks.emplace_back(begin, 0);
    hunks.back().second = std::min(before.size(), i + 1 + kContextLines);
  }
  if (hunks.empty()) return "";
  std::string text = fmt::format("--- {}\n+++ {}\n", DiffPath("a/", path), DiffPath("b/", path));
  for (const auto& [begin, end] : hunks) {
    text += fmt::format("@@ -{0},{1} +{0},{1} @@\n", begin + 1, end - begin);
    for (size_t i = begin; i < end; ++i) {
      text += before[i] == after[i] ? DiffLine(' ', before[i])
                                    : DiffLine('-', before[i]) + DiffLine('+', after[i]);
    }
  }
  return text;
}

v1::Variant WinnerOf(const v1::Answer& answer) {
  return answer.result().variant() == kBase ? answer.base() : VariantOf(answer.result());
}

v1::Variant OneWinner(const std::vector<v1::Answer>& answers) {
  const v1::Answer& first = answers.front();
  for (const v1::Answer& other : answers) {
    const auto same = [&](const auto& field) {
      return FromProto(field.second) ==
             FromProto(WinnerOf(other).params().fields().at(field.first));
    };
    if (const v1::Variant winner = WinnerOf(first);
        std::ranges::all_of(winner.params().fields(), same))
      continue;
    throw BadInput(
        "the winners conflict: {} has {}, and {} has {}; choose one with --gpu, or take --format "
        "header, which holds them all",
        first.environment().gpu().model(), first.result().variant(),
        other.environment().gpu().model(), other.result().variant());
  }
  return WinnerOf(first);
}

// Holds the texts of the files that a patch may change, by their paths.
using Texts = std::map<fs::path, std::string>;

// Writes one spec's winner into its files.
class Patcher {
 public:
  Patcher(const PatchOrder& order, const v1::Variant& winner)
      : order_(order),
        spec_(order.own.spec),
        winner_(winner),
        values_(spec_.Definitions(winner)),
        base_values_(spec_.Definitions(spec_.base())),
        compilation_(spec_.Compile(winner)) {
    for (const auto& [name, value] : values_) names_.insert(name);
    for (const spec::MacroOption& macro : spec_.options().macros) {
      if (macro.value) given_.insert(macro.name());
    }
  }

  // Maps each definition that Apply has found, as a file and a name, to its value.
  using Claims = std::map<std::pair<fs::path, std::string>, std::string>;
  const Claims& claims() const { return claims_; }
  bool has_lines() const { return !claims_.empty() || !compilation_.launch_bounds.empty(); }

  void Apply(Texts& texts) {
    for (const fs::path& path : order_.own.files) {
      std::string& text = texts.at(path);
      spec::Outline outline = spec::MakeOutline(text, names_, given_);
      for (auto& [name, users] : outline.users) users_[name].merge(users);
      std::string changed;
      size_t done = 0;
      for (const spec::Definition& site : outline.definitions) {
        if (site.reach == spec::Definition::Reach::kNever || site.begin < done) continue;
        changed +=
            text.substr(done, site.begin - done) + NewValue(text, site, values_.at(site.name));
        done = site.end;
        placed_.insert(site.name);
        claims_[{path, site.name}] = values_.at(site.name);
      }
      text.replace(0, done, changed);
      for (const auto& [kernel, bounds] : compilation_.launch_bounds)
        text = spec::WithLaunchBounds(text, kernel, bounds);
    }
  }

  // Lists the values that differ from the base's, and that the patch cannot set.
  std::string Unplaced() const {
    std::map<std::string, std::string> unplaced;
    for (const auto& [name, value] : values_) {
      if (value != base_values_.at(name)) unplaced[name] = value;
    }
    for (const v1::SpecParameter& parameter : spec_.message().parameters()) {
      const Value value = FromProto(winner_.params().fields().at(parameter.name()));
      if (value != FromProto(spec_.base().params().fields().at(parameter.name())) &&
          !OnlyBounds(parameter))
        unplaced.emplace(spec::Identifier(parameter), ToString(value));
    }
    std::vector<std::string> settings;
    for (const auto& [name, value] : unplaced) {
      if (!placed_.contains(name)) settings.push_back(fmt::format("{} = {}", name, value));
    }
    return Join(settings);
  }

  std::vector<std::string> Notes() const {
    std::vector<std::string> notes;
    const std::string unplaced = Unplaced();
    if (!unplaced.empty()) {
      notes.push_back(fmt::format(
          "no file defines all of the winner's values, so the patch alone is not the winner; also "
          "set {} in your build or where you launch the kernel",
          unplaced));
    }
    if (const std::string advice = LaunchAdvice(spec_, winner_); !advice.empty()) {
      notes.push_back(fmt::format(
          "the launch{} must have {}{}",
          order_.launch_sites.empty() ? "" : " at " + Join(order_.launch_sites), advice,
          unplaced.empty() ? "; it will, if it computes that from the patched definitions" : ""));
    }
    for (const std::string& name : placed_) NoteOtherUsers(name, notes);
    return notes;
  }

 private:
  // Whether the parameter only sets launch bounds, which the patch writes.
  bool OnlyBounds(const v1::SpecParameter& parameter) const {
    if (compilation_.launch_bounds.empty() || parameter.kind() != v1::PARAMETER_KIND_TEMPLATE)
      return false;
    v1::KernelSpec rest = spec_.message();
    for (v1::SpecPhase& phase : *rest.mutable_phases()) {
      for (v1::SpecStep& step : *phase.mutable_steps()) {
        if (step.has_launch()) step.mutable_launch()->clear_launch_bounds();
      }
    }
    return std::ranges::count(Spec(std::move(rest)).UnusedParameters(), parameter.name()) > 0;
  }

  void NoteOtherUsers(const std::string& name, std::vector<std::string>& notes) const {
    if (values_.at(name) == base_values_.at(name) || !users_.contains(name)) return;
    std::vector<std::string> others;
    for (const std::string& user : users_.at(name)) {
      const auto is_tuned = [&](const spec::Callee& callee) {
        return spec::PlainName(callee.name) == user;
      };
      if (std::ranges::none_of(compilation_.callees, is_tuned)) others.push_back(user);
    }
    if (others.empty()) return;
    notes.push_back(fmt::format(
        "{} is also used by {}; only what the spec's steps run was checked with its new value",
        name, Printable(Join(others), 1000)));
  }

  const PatchOrder& order_;
  const Spec& spec_;
  v1::Variant winner_;
  std::map<std::string, std::string> values_;
  std::map<std::string, std::string> base_values_;
  spec::Compilation compilation_;
  spec::Words names_;
  spec::Words given_;  // Names the macros that the compiler's options define.
  std::set<std::string> placed_;
  Claims claims_;
  std::map<std::string, spec::Words> users_;
};

Texts ReadTexts(std::span<const PatchOrder> orders) {
  Texts texts;
  for (const PatchOrder& order : orders) {
    for (const fs::path& path : order.own.files) texts.emplace(path, ReadBytes(path).value_or(""));
  }
  return texts;
}

std::string DiffAll(const Texts& before, const Texts& after, const fs::path& folder) {
  std::string text;
  for (const auto& [path, old_text] : before) {
    const fs::path shown = fs::proximate(path, folder);
    if (old_text != after.at(path) && *shown.begin() == "..") {
      throw BadInput(
          "the patch would change a file outside {}; export it from your project's top folder",
          Printable(folder.string(), 300));
    }
    text += Diff(shown, old_text, after.at(path));
  }
  return text;
}

// Puts the base in place of each winner that needs another value of a definition than some other
// kernel does. Returns whether it has changed any.
bool DropConflicts(std::span<const PatchOrder> orders, const Texts& texts,
                   std::vector<v1::Variant>& winners, std::vector<std::string>& notes) {
  std::vector<Patcher::Claims> claims;
  for (size_t k = 0; k < orders.size(); ++k) {
    Texts copy = texts;
    Patcher patcher(orders[k], winners[k]);
    patcher.Apply(copy);
    claims.push_back(patcher.claims());
  }
  const size_t before = notes.size();
  for (size_t k = 0; k < orders.size(); ++k) {
    for (size_t other = 0; other < orders.size(); ++other) {
      for (const auto& [place, value] : claims[k]) {
        const auto rival = claims[other].find(place);
        if (winners[k].name() == kBase || rival == claims[other].end() || rival->second == value)
          continue;
        notes.push_back(
            fmt::format("{0}: its winner is left out, since it needs {1} = {2}, and {3} needs {4}; "
                        "give each kernel a {1} of its own",
                        orders[k].own.spec.message().name(), place.second, value,
                        orders[other].own.spec.message().name(), rival->second));
        winners[k] = orders[k].own.spec.base();
      }
    }
  }
  return notes.size() > before;
}

}  // namespace

SourcePatch MakePatch(const LoadedSpec& own, const std::vector<v1::Answer>& answers,
                      const fs::path& folder) {
  const PatchOrder order{own, answers};
  const v1::Variant winner = OneWinner(answers);
  Patcher patcher(order, winner);
  const Texts before = ReadTexts({&order, 1});
  Texts after = before;
  patcher.Apply(after);
  if (!patcher.has_lines()) {
    const std::string advice = LaunchAdvice(own.spec, winner);
    throw BadInput(
        "no file of the spec defines a parameter, so there is no line to change; take --format "
        "header{}{}",
        patcher.Unplaced().empty() ? "" : ", or set " + patcher.Unplaced() + " yourself",
        advice.empty() ? "" : ", so that the launch has " + advice);
  }
  SourcePatch patch{DiffAll(before, after, folder), patcher.Notes()};
  if (patch.text.empty()) patch.notes.emplace_back("the files have the winner's values already");
  bool differs = false;
  ForEachPlace(answers.front(), [&](const Place& /*place*/, const v1::Result& result) {
    differs = differs || result.variant() != answers.front().result().variant();
  });
  if (differs)
    patch.notes.emplace_back(
        "this is the overall winner; some sizes or shapes have others, which --format header "
        "holds");
  return patch;
}

SourcePatch MakePatch(std::span<const PatchOrder> orders, const fs::path& folder) {
  const Texts before = ReadTexts(orders);
  SourcePatch patch;
  std::vector<v1::Variant> winners;
  for (const PatchOrder& order : orders)
    winners.push_back(order.answers.empty() ? order.own.spec.base() : OneWinner(order.answers));
  while (DropConflicts(orders, before, winners, patch.notes)) {
  }
  Texts after = before;
  for (size_t k = 0; k < orders.size(); ++k) {
    if (winners[k].name() == kBase) continue;
    Patcher patcher(orders[k], winners[k]);
    patcher.Apply(after);
    for (const std::string& note : patcher.Notes())
      patch.notes.push_back(orders[k].own.spec.message().name() + ": " + note);
  }
  patch.text = DiffAll(before, after, folder);
  return patch;
}

}  // namespace warpsweep
