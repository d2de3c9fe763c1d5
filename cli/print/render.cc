#include "cli/print/render.h"

#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include <nlohmann/json.hpp>
#include <set>

#include "cli/print/profile.h"
#include "cli/print/table.h"
#include "core/results/result.h"
#include "core/space/shapes.h"
#include "core/space/space.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/json.h"

namespace warpsweep {
namespace {

std::string IntervalText(const v1::Interval& interval) {
  if (interval.confidence() == 0 || interval.confidence() == 1) return "";
  return fmt::format("{:.3f} to {:.3f} ({:.3g}%)", interval.low(), interval.high(),
                     interval.confidence() * 100);
}

std::string SpreadText(const v1::Result& result) {
  return result.min() == result.max() ? fmt::format("{:.3f}", result.min())
                                      : fmt::format("{:.3f} to {:.3f}", result.min(), result.max());
}

// Only a user's own kernel has these figures.
std::string CheckText(const v1::Result& result) {
  std::optional<double> error;
  uint64_t bytes = 0;
  for (const v1::Speedup& speedup : result.speedups()) {
    if (speedup.has_max_error()) error = std::max(error.value_or(0), speedup.max_error());
    bytes = std::max(bytes, speedup.memory_bytes());
  }
  if (bytes == 0) return "";
  return fmt::format("  {}; peak GPU memory {:.1f} MiB{}\n",
                     error ? fmt::format("largest error {:.3g}", *error) : "output not checked",
                     static_cast<double>(bytes) / 0x1p20,
                     result.compiler().empty() ? "" : "; built by " + result.compiler());
}

std::string VerifiedText(const v1::Verified& verified) {
  const v1::Result& result = verified.result();
  if (verified.has_failure()) {
    return fmt::format("FAILED: {}\n  {}: {}\n", OneLine(result.variant()),
                       Word(verified.failure().status()), Hanging(verified.failure().reason()));
  }
  if (!verified.has_published())
    return ResultText(verified.holds() ? "Beats the base" : "Does not beat the base everywhere",
                      result);
  const std::string sizes = verified.max_elements() == 0
                                ? (verified.has_shape() ? "" : " overall")
                                : fmt::format(" from {} to {}", FormatSize(verified.min_elements()),
                                              FormatSize(verified.max_elements()));
  const std::string shape =
      verified.has_shape() ? " at " + OneLine(WorkloadName(verified.shape())) : "";
  return ResultText((verified.holds() ? "Holds" : "DOES NOT HOLD") + shape + sizes, result) +
         fmt::format("  Its {} score was {:.3f}\n", Word(verified.published().origin()),
                     verified.published().score());
}

std::string SearchText(const v1::Search& search) {
  if (!search.profiles().empty()) {
    return SourceText(search.environment()) + ", under Nsight Compute\n\n" +
           ProfilesText(search.profiles()) + NotesText(search.notes(), search.warnings());
  }
  if (!search.verified().empty()) {
    std::string text = SourceText(search.environment()) + "\n";
    for (const v1::Verified& verified : search.verified()) text += "\n" + VerifiedText(verified);
    return text + NotesText(search.notes(), search.warnings());
  }
  const double seconds = search.elapsed_seconds();
  std::string text = fmt::format(
      "{}\n{} variants{}, {} failed{}\n", SourceText(search.environment()),
      FormatCount(search.evaluated()),
      search.drafts() > 0 ? fmt::format(" ({} only as drafts)", FormatCount(search.drafts())) : "",
      FormatCount(search.failed()), seconds > 0 ? ", in " + FormatDuration(seconds) : "");
  const v1::Result& fastest = search.fastest();
  if (search.has_winner()) {
    text += "\n" + ResultText("Winner", search.winner());
    if (fastest.variant() != search.winner().variant() && fastest.variant() != kBase) {
      text += fmt::format("\nFastest, but not a proven winner: {} (score {:.3f}, min {:.3f})\n",
                          OneLine(fastest.variant()), fastest.score(), fastest.min());
    }
  } else if (!fastest.variant().empty()) {
    text += "\n" + ResultText("Fastest so far, not confirmed", fastest);
  }
  return text + BandsText(search.bands()) + ShapesText(search.shapes()) +
         NotesText(search.notes(), search.warnings());
}

Json JobJson(const v1::Job& job) {
  Json json = ToJson(job);
  const v1::Search summary = Summary(job);
  const Json fields = ToJson(summary);
  for (const char* name :
       {"evaluated", "failed", "drafts", "total", "elapsed_seconds", "screening_seconds", "fastest",
        "winner", "bands", "notes", "environment", "usage", "verified", "profiles", "calibration",
        "warnings", "screening_compiler", "shapes"}) {
    json[name] = fields.at(name);
  }
  json["origin"] = job.searches().empty() ? Json() : Json(Word(summary.environment().origin()));
  return json;
}

Json AnswerJson(const v1::Answer& answer) {
  Json json = ToJson(answer.result());
  json.update(ToJson(answer));
  json.erase("result");
  json["gpu"] = answer.environment().gpu().model();
  json["arch"] = answer.environment().gpu().arch();
  return json;
}

}  // namespace

std::string TimeText(const google::protobuf::Timestamp& time) {
  return google::protobuf::util::TimeUtil::ToString(time).substr(0, 19) + "Z";
}

std::string GpuText(const v1::Environment& environment) {
  const v1::Gpu& gpu = environment.gpu();
  return OneLine(gpu.model().find(gpu.arch()) != std::string::npos
                     ? gpu.model()
                     : fmt::format("{} ({})", gpu.model(), gpu.arch()));
}

std::string SourceText(const v1::Environment& environment) {
  const std::string gpu = GpuText(environment);
  if (environment.origin() == v1::ORIGIN_MEASURED) return "Measured on " + gpu;
  if (environment.origin() == v1::ORIGIN_SHIPPED)
    return "Shipped with warpsweep, from the project's own " + gpu;
  if (environment.origin() == v1::ORIGIN_IMPORTED) {
    const std::string from = OneLine(environment.provenance());
    return fmt::format("Imported{}, for {}", from.empty() ? "" : " from " + from, gpu);
  }
  return fmt::format("REPLAY of a recording of {}: nothing was measured here", gpu);
}

std::string ResultText(const std::string& label, const v1::Result& result) {
  if (result.variant() == kBase) {
    return label + ": base. Nothing is proven to beat the default, so keep it.\n";
  }
  std::string text = fmt::format("{}: {}\n", label, OneLine(result.variant()));
  if (!result.policy().empty()) text += fmt::format("  {}\n", Hanging(result.policy()));
  if (result.speedups().empty()) {
    return text + fmt::format("  score {:.3f}, min {:.3f}, mean {:.3f}, max {:.3f}\n",
                              result.score(), result.min(), result.mean(), result.max());
  }
  const v1::Speedup& first = result.speedups(0);
  std::vector<Row> rows{{"workload", "base", "variant", "speedup", "interval",
                         first.gb_per_second() > 0 ? "GB/s" : "",
                         first.percent_of_ceiling() > 0 ? "of ceiling" : ""}};
  for (const v1::Speedup& s : result.speedups()) {
    rows.push_back(
        {WorkloadName(s.workload()), FormatDuration(s.base_seconds()), FormatDuration(s.seconds()),
         fmt::format("{:.3f}", s.speedup()), IntervalText(s.interval()),
         s.gb_per_second() > 0 ? fmt::format("{:.0f}", s.gb_per_second()) : "",
         s.percent_of_ceiling() > 0 ? fmt::format("{:.1f}%", s.percent_of_ceiling()) : ""});
    for (const v1::PhaseTime& phase : s.phases()) {
      const bool both = phase.base_seconds() > 0 && phase.seconds() > 0;
      rows.push_back({"  " + phase.name(), both ? FormatDuration(phase.base_seconds()) : "",
                      FormatDuration(phase.seconds()),
                      both ? fmt::format("{:.3f}", phase.base_seconds() / phase.seconds()) : ""});
    }
  }
  rows.push_back({"score", "", "", fmt::format("{:.3f}", result.score()),
                  IntervalText(result.score_interval())});
  return text + Table(rows, 2) + CheckText(result);
}

std::string BandsText(const google::protobuf::RepeatedPtrField<v1::Band>& bands) {
  if (bands.size() < 2) return "";
  std::vector<Row> rows{{"from", "to", "speedup", "variant"}};
  for (const v1::Band& band : bands) {
    const v1::Result& result = band.result();
    rows.push_back({FormatSize(band.min_elements()), FormatSize(band.max_elements()),
                    SpreadText(result), result.variant()});
  }
  return "\nBest by size:\n" + Table(rows, 2);
}

std::string ShapesText(const google::protobuf::RepeatedPtrField<v1::ShapeWinner>& shapes) {
  if (shapes.empty()) return "";
  std::vector<Row> rows{{"shape", "speedup", "variant"}};
  std::set<std::string> variants;
  const auto add = [&](const Place& place, const v1::Result& result) {
    rows.push_back({place.Name(), SpreadText(result), result.variant()});
    variants.insert(result.variant());
  };
  for (const v1::ShapeWinner& each : shapes) {
    if (each.bands_size() < 2) {
      add({&each.shape()}, each.result());
      continue;
    }
    for (const v1::Band& band : each.bands())
      add({&each.shape(), band.min_elements(), band.max_elements()}, band.result());
  }
  variants.erase(kBase);
  return fmt::format(
      "\nBest by shape, with {} besides the base:\n{}",
      variants.size() == 1 ? "1 variant" : fmt::format("{} variants", variants.size()),
      Table(rows, 2));
}

std::string NotesText(const google::protobuf::RepeatedPtrField<std::string>& notes,
                      const google::protobuf::RepeatedPtrField<std::string>& warnings) {
  std::string text;
  for (const std::string& note : notes) {
    if (std::ranges::count(warnings, note) == 0) text += fmt::format("Note: {}\n", Hanging(note));
  }
  for (const std::string& warning : warnings)
    text += fmt::format("WARNING: {}\n", Hanging(warning));
  return text.empty() ? "" : "\n" + text;
}

std::string JobText(const v1::Job& job) {
  std::string text = fmt::format("Job {}, {}: {}\n", job.id(),
                                 OneLine(ProblemName(job.spec().problem())), Word(job.state()));
  std::string separator;
  for (const v1::Search& search : job.searches()) {
    if (search.phase() == v1::SEARCH_PHASE_SUPERSEDED) continue;
    text += std::exchange(separator, "\n") + SearchText(search);
  }
  return text;
}

v1::Search Summary(const v1::Job& job) {
  v1::Search lead = job.searches().empty() ? v1::Search() : *LeadSearch(job);
  uint64_t evaluated = 0;
  uint64_t failed = 0;
  uint64_t drafts = 0;
  uint64_t total = 0;
  for (const v1::Search& search : job.searches()) {
    if (search.phase() == v1::SEARCH_PHASE_SUPERSEDED) continue;
    evaluated += search.evaluated();
    failed += search.failed();
    drafts += search.drafts();
    total += search.total();
  }
  lead.set_evaluated(evaluated);
  lead.set_failed(failed);
  lead.set_drafts(drafts);
  lead.set_total(total);
  return lead;
}

std::string JsonText(const google::protobuf::Message& message) { return Dump(ToJson(message)); }

std::string JsonText(const v1::Job& job) { return Dump(JobJson(job)); }

std::string JsonText(const v1::ListJobsResponse& jobs) {
  Json list = Json::array();
  for (const v1::Job& job : jobs.jobs()) list.push_back(JobJson(job));
  return Dump({{"jobs", list}});
}

std::string JsonText(const v1::GetBestResponse& best) {
  Json json = best.has_answer() ? AnswerJson(best.answer()) : Json::object();
  json["problem"] = ToJson(best.problem());
  json["match"] = Word(best.match());
  json["message"] = best.message();
  json["others"] = Json::array();
  for (const v1::Answer& other : best.others()) json["others"].push_back(AnswerJson(other));
  return Dump(json);
}

}  // namespace warpsweep
