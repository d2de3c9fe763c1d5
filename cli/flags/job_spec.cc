#include "cli/flags/job_spec.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include <map>

#include "cli/print/table.h"
#include "core/error.h"
#include "core/gpu_names.h"
#include "core/results/recording.h"
#include "core/space/value.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/file.h"
#include "formats/recording_file.h"
#include "kernels/registry.h"
#include "tunable/job.h"

namespace warpsweep {
namespace {

constexpr size_t kMaxSourceBytes = size_t{1} << 20;

// Splits NAME=VALUE texts.
std::map<std::string, std::string> Assignments(const char* flag, const char* example,
                                               const std::vector<std::string>& texts) {
  std::map<std::string, std::string> values;
  for (const std::string& text : texts) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos || Printable(text, SIZE_MAX) != text) {
      throw BadInput("{0} {1} is not NAME=VALUE; write it as {0} {2}", flag, Quote(text), example);
    }
    const std::string name = Trim(text.substr(0, equals));
    const std::string value = Trim(text.substr(equals + 1));
    if (values.emplace(name, value).first->second != value) {
      throw BadInput("{} is given twice, as {} and as {}", name, Quote(values[name]), Quote(value));
    }
  }
  return values;
}

v1::Strategy ParseStrategy(const std::string& text) {
  const std::string name = Lower(Trim(text));
  if (name.empty() || name == "auto") return v1::STRATEGY_AUTO;
  if (name == "exhaustive") return v1::STRATEGY_EXHAUSTIVE;
  if (name == "random") return v1::STRATEGY_RANDOM;
  throw BadInput("unknown strategy {}; {}", Quote(text),
                 Suggest(text, {"auto", "exhaustive", "random"}));
}

std::vector<double> ParseWeights(const std::string& list) {
  std::vector<double> weights;
  for (const std::string& text : Split(list, ',')) {
    if (!absl::SimpleAtod(text, &weights.emplace_back())) {
      throw BadInput("weight {} is not a number; write --weights 1,1,2,4", Quote(text));
    }
  }
  return weights;
}

// The values keep the order given, which is that of their weights.
void AddValues(const std::string& list, v1::Axis& axis) {
  for (const std::string& text : Split(list, ',')) {
    const bool power = text.find_first_of("^*<") != std::string::npos;
    for (const Value& value :
         ParseRange(axis.name(), power ? std::to_string(ParseSize(text)) : text)) {
      *axis.add_values() = ToProto(value);
    }
  }
}

void AddAxes(const JobFlags& a, v1::JobSpec& spec) {
  std::map<std::string, v1::Axis> axes;
  for (const auto& [name, list] : Assignments("--axis", "entropy=1,0.544", a.axes)) {
    axes[name].set_name(name);
    AddValues(list, axes[name]);
  }
  std::vector<std::string> weights = a.weights;
  for (std::string& text : weights) {
    if (text.find('=') == std::string::npos) text.insert(0, "elements=");
  }
  for (const auto& [name, list] : Assignments("--weights", "1,1,2,4", weights)) {
    const std::vector<double> numbers = ParseWeights(list);
    if (name != "elements") axes[name].set_name(name);
    (name == "elements" ? spec.mutable_size_weights() : axes[name].mutable_weights())
        ->Assign(numbers.begin(), numbers.end());
  }
  for (const auto& [name, axis] : axes) *spec.add_axes() = axis;
}

Error NotForSpecs(const std::string& path) {
  return BadInput("a spec takes no --type, --offset, --set, --source or --all-params; change {}",
                  path);
}

}  // namespace

google::protobuf::Struct ParseShape(const std::vector<std::string>& lists) {
  std::vector<std::string> parts;
  for (const std::string& list : lists)
    std::ranges::copy(Split(list, ','), std::back_inserter(parts));
  google::protobuf::Struct shape;
  for (const auto& [name, text] : Assignments("--at", "M=4096,N=1024", parts)) {
    v1::Axis axis;
    axis.set_name(name);
    AddValues(name == "elements" ? std::to_string(ParseSize(text)) : text, axis);
    if (axis.values_size() != 1)
      throw BadInput("--at takes one value for {}, not {}", Quote(name), Quote(text));
    (*shape.mutable_fields())[name] = axis.values(0);
  }
  return shape;
}

v1::Origin ParseOrigin(const std::string& text) {
  v1::Origin origin = v1::ORIGIN_UNSPECIFIED;
  if (!text.empty() && !v1::Origin_Parse("ORIGIN_" + absl::AsciiStrToUpper(Trim(text)), &origin)) {
    throw BadInput("unknown origin {}; {}", Quote(text),
                   Suggest(text, {"measured", "replayed", "imported", "shipped"}));
  }
  return origin;
}

uint64_t ParseWhole(const char* what, const std::string& text, uint64_t least, uint64_t most) {
  uint64_t number = 0;
  if (!absl::SimpleAtoi(text, &number) || number < least || number > most) {
    throw BadInput("{} must be a whole number from {}{}, not {}", what, least,
                   most < INT64_MAX ? fmt::format(" to {}", most) : " up", Quote(text));
  }
  return number;
}

double ParsePercent(const char* what, const std::string& text) {
  std::string number = Trim(text);
  const bool marked = number.ends_with('%');
  if (marked) number.pop_back();
  // Without the sign, 0.5 could mean half or half a percent.
  if (double percent = 0;
      absl::SimpleAtod(number, &percent) && (marked || percent == 0 || percent >= 1)) {
    return percent / 100;
  }
  throw BadInput("{} {} is not a percentage; write it as 2% or 0.5%", what, Quote(text));
}

uint64_t Limit(const std::string& text, uint64_t usual) {
  return text.empty() ? usual : ParseWhole("--limit", text, 1);
}

uint64_t JobNumber(const std::string& text) { return ParseWhole("a job", text, 1); }

v1::Problem MakeProblem(const ProblemFlags& arguments, v1::Problem defaults) {
  if (!arguments.kernel.empty()) defaults.set_kernel(Printable(arguments.kernel, 256));
  if (!arguments.source.empty()) {
    // Line ends, and how an editor ends the file, must not make it another problem.
    std::string text = ReadTextFile(arguments.source, kMaxSourceBytes);
    absl::StripTrailingAsciiWhitespace(&text);
    if (text.empty()) throw BadInput("{} is empty", arguments.source);
    text += '\n';
    defaults.set_source(WellFormed(absl::StrReplaceAll(text, {{"\r\n", "\n"}})));
  }
  std::vector<std::string> texts = arguments.options;
  if (!arguments.type.empty()) texts.push_back("type=" + arguments.type);
  if (!arguments.offset.empty()) texts.push_back("offset=" + arguments.offset);
  for (std::string& text : texts) {
    const size_t equals = std::min(text.find('='), text.size());
    text = Lower(text.substr(0, equals)) + text.substr(equals);
  }
  for (const auto& [name, value] : Assignments("--set", "op=sum", texts)) {
    (*defaults.mutable_options())[name] = value;
  }
  return defaults;
}

v1::Problem MakeProblem(const ProblemFlags& a, const std::optional<LoadedSpec>& own) {
  if (!own) return MakeProblem(a, v1::Problem());
  if (!a.type.empty() || !a.offset.empty() || !a.options.empty() || !a.source.empty())
    throw NotForSpecs(a.kernel);
  return own->spec.problem();
}

v1::JobSpec MakeJobSpec(const JobFlags& a, const std::optional<LoadedSpec>& own) {
  if (own && a.all_params) throw NotForSpecs(a.kernel);
  v1::JobSpec spec;
  *spec.mutable_problem() = MakeProblem(a, own);
  for (const auto& [name, range] : Assignments("--param", "ipt=7:24:1", a.params)) {
    (*spec.mutable_params())[name] = range;
  }
  for (const std::string& list : a.sizes) {
    for (const std::string& size : Split(list, ',')) spec.add_sizes(ParseSize(size));
  }
  AddAxes(a, spec);
  spec.set_all_params(a.all_params);
  spec.set_strategy(ParseStrategy(a.strategy));
  spec.set_arch(Printable(a.arch, 64));
  spec.set_gpu(Printable(Trim(a.gpu), 250));
  spec.set_no_warm_start(a.no_warm_start);
  spec.set_no_drafts(a.no_drafts);
  if (!a.budget.empty()) spec.set_budget_seconds(ParseDuration(a.budget));
  if (!a.max_variants.empty())
    spec.set_max_variants(ParseWhole("--max-variants", a.max_variants, 1));
  if (!a.seed.empty()) spec.set_seed(ParseWhole("--seed", a.seed, 0, UINT64_MAX));
  if (!a.regression_limit.empty())
    spec.set_regression_limit(ParsePercent("the regression limit", a.regression_limit));
  if (!a.min_samples.empty()) {
    spec.set_min_samples(
        static_cast<uint32_t>(ParseWhole("--min-samples", a.min_samples, 1, 1000)));
  }
  int32_t priority = 0;
  if (!a.priority.empty() && !absl::SimpleAtoi(a.priority, &priority)) {
    throw BadInput("--priority must be a whole number, not {}", Quote(a.priority));
  }
  spec.set_priority(priority);
  return spec;
}

v1::JobSpec CheckJob(const v1::JobSpec& job, const std::optional<LoadedSpec>& own) {
  return NormalizeJob(job, *(own ? SpecTunable(own->spec) : BuiltInTunable(job.problem())));
}

std::string StoredName(const std::string& kernel) {
  return ReservesName(kernel) ? kernel + kNamesakeSuffix : kernel;
}

v1::Recording LoadRecording(const RecordingFlags& arguments) {
  v1::Recording recording = LoadRecording(arguments, ReadTextFile(arguments.recording));
  // `import` calls the other overload, and prints this note with those of its job.
  if (const auto note = ObjectiveNote(recording)) Say("Note: " + *note);
  return recording;
}

v1::Recording LoadRecording(const RecordingFlags& arguments, const std::string& text) {
  v1::Recording recording =
      ParseRecording(text, arguments.recording,
                     {.kernel = Printable(Trim(arguments.kernel), 256),
                      .gpu = Printable(Trim(arguments.gpu), 256),
                      .arch = arguments.arch.empty() ? "" : ParseArch(arguments.arch),
                      .base = arguments.base,
                      .is_family = ReservesName});
  const v1::Gpu& card = recording.environment().gpu();
  if (!Trim(arguments.gpu).empty() && !NamesModel(Trim(arguments.gpu), card.model()))
    Say(fmt::format("--gpu is ignored, since the file names its card: {}", card.model()));
  return recording;
}

}  // namespace warpsweep
