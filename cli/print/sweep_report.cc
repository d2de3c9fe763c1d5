#include "cli/print/sweep_report.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "cli/print/render.h"
#include "core/results/result.h"
#include "core/space/shapes.h"
#include "core/text.h"
#include "core/units.h"

namespace warpsweep {
namespace {

// Gives the text on one line, and with no character that Markdown or HTML would act on.
std::string Escaped(const std::string& text) {
  std::string plain;
  for (const char c : text) {
    if (absl::ascii_ispunct(c) && std::string_view(",.:;%'=/").find(c) == std::string_view::npos)
      plain += '\\';
    plain += c == '\n' ? ' ' : c;
  }
  return plain;
}

std::vector<std::string> Lines(
    const google::protobuf::RepeatedPtrField<v1::SweepFinding>& findings) {
  std::vector<std::string> lines;
  for (const v1::SweepFinding& f : findings) {
    lines.push_back(fmt::format("{} on {}{}, {}: {}: {} (job {})", f.problem(), f.gpu(),
                                f.origin() == v1::ORIGIN_MEASURED ? "" : " (REPLAYED)",
                                PlaceOf(f).Name(), f.variant(), f.message(), f.job_id()));
  }
  return lines;
}

std::vector<std::string> WorkDone(const v1::SweepRun& run) {
  struct Work {
    uint64_t problems = 0;
    uint64_t verified = 0;
    uint64_t searches = 0;
    uint64_t evaluated = 0;
    uint64_t covered = 0;
  };
  std::map<std::string, Work> models;
  for (const v1::SweepTarget& target : run.targets()) {
    Work& work =
        models[target.gpu() + (target.origin() == v1::ORIGIN_MEASURED ? "" : " (REPLAYED)")];
    ++work.problems;
    work.verified += target.verified();
    work.searches += target.searches();
    work.evaluated += target.evaluated();
    work.covered += target.stage() == v1::TARGET_STAGE_COVERED ? 1 : 0;
  }
  std::vector<std::string> lines;
  lines.reserve(models.size());
  for (const auto& [model, w] : models) {
    lines.push_back(fmt::format(
        "{}: winners verified {}, searches {}, variants tried {}, spaces explored to the end {} of "
        "{}",
        model, w.verified, w.searches, FormatCount(w.evaluated), w.covered, w.problems));
  }
  return lines;
}

}  // namespace

std::string RunText(const v1::SweepRun& run, bool markdown) {
  const auto safe = [&](const std::string& text) {
    return markdown ? Escaped(text) : OneLine(text);
  };
  std::string text =
      fmt::format("{}Sweep {}, run {}: {}\n{}From {}{}\n", markdown ? "# " : "", safe(run.sweep()),
                  run.id(), Word(run.state()), markdown ? "\n" : "", TimeText(run.start_time()),
                  run.has_finish_time() ? " to " + TimeText(run.finish_time()) : "");
  const auto section = [&](const char* title, const std::vector<std::string>& lines,
                           bool always = true) {
    if (lines.empty() && !always) return;
    text += markdown ? fmt::format("\n## {}\n\n{}", title, lines.empty() ? "None.\n" : "")
                     : fmt::format("\n{}:{}\n", title, lines.empty() ? " none" : "");
    for (const std::string& line : lines)
      text += fmt::format("{} {}\n", markdown ? "-" : " ", safe(line));
  };
  section("Failed jobs", ToVector(run.failures()), false);
  section(run.failures().empty() ? "Regressions" : "Regressions in what could be measured",
          Lines(run.regressions()));
  section("Withdrawn", Lines(run.withdrawn()), false);
  section("New winners", Lines(run.new_winners()));
  section("Changes in the environment", ToVector(run.environment_changes()));
  section("Slow cards", ToVector(run.slow_cards()));
  section("Work", WorkDone(run));
  std::vector<std::string> notes = ToVector(run.notes());
  std::erase_if(notes,
                [&](const auto& note) { return std::ranges::count(run.failures(), note) > 0; });
  section("Notes", notes, false);
  return text;
}

}  // namespace warpsweep
