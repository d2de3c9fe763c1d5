#include "kernels/family.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/hash.h"
#include "core/space/workload.h"
#include "core/text.h"
#include "core/units.h"
#include "kernels/shared/code.h"
#include "kernels/shared/device/shared.h"
#include "kernels/shared/policy.h"
#include "kernels/shared/sources.h"

namespace warpsweep {
namespace {

using declared::Declaration;

// NVRTC would refuse the host functions in CUB's tuning headers, and generic lambdas.
Source ForNvrtc(Source source) {
  source.options.emplace_back("--device-as-default-execution-space");
  return source;
}

}  // namespace

void AxisInfo::Check(const Value& value) const {
  if (!words.empty()) {
    if (std::ranges::count(words, ToString(value)) > 0) return;
    throw BadInput("{} cannot be {}; {}", name, Quote(ToString(value)),
                   Suggest(ToString(value), words));
  }
  const auto* number = std::get_if<double>(&value);
  if (number == nullptr || !(*number >= min && *number <= max) ||
      (whole && *number != std::floor(*number))) {
    throw BadInput("{} cannot be {}; it takes {}numbers from {} to {}", name,
                   Quote(ToString(value)), whole ? "whole " : "", ToString(min), ToString(max));
  }
}

Family::Family(std::string folder, FamilyInfo info, Declare declare)
    : folder_(std::move(folder)), info_(std::move(info)), declare_(declare) {
  if (std::ranges::count(info_.options, "offset", &OptionInfo::name) == 0)
    info_.options.push_back(declared::OffsetOption());
  const v1::Problem usual = Normalize({});
  info_.algorithms = Algorithms(usual);
  info_.quick = Of(usual).quick.has_value();
}

Family::~Family() = default;

v1::Problem Family::Normalize(const v1::Problem& problem) const {
  return declared::NormalProblem(info_, problem);
}

const Declaration& Family::Of(const v1::Problem& problem) const {
  const std::string name = ProblemName(problem);
  const absl::MutexLock lock(&mutex_);
  if (const auto known = declarations_.find(name); known != declarations_.end())
    return *known->second;
  const declared::Options options(info_, problem);
  auto declaration = std::make_unique<Declaration>(declare_(options));
  declaration->aliases.insert(
      declaration->aliases.begin(),
      {{"item", options.item}, {"value", options.value}, {"offset", options.offset}});
  return *(declarations_[name] = std::move(declaration));
}

bool Family::GoesOnBeyond(uint64_t largest) const {
  return largest >= kSaturatingSize && info_.hazard.empty();
}

std::vector<std::string> Family::ShapeAxes() const {
  std::vector<std::string> names;
  for (const AxisInfo& axis : info_.axes) {
    if (axis.shape) names.push_back(axis.name);
  }
  return names;
}

std::vector<AlgorithmInfo> Family::Algorithms(const v1::Problem& problem) const {
  std::vector<AlgorithmInfo> algorithms;
  for (const declared::Method& method : Of(problem).methods) {
    AlgorithmInfo& algorithm = algorithms.emplace_back(
        AlgorithmInfo{.name = method.name, .runs_on = method.runs_on, .needs = method.needs});
    for (const declared::Knob& knob : Of(problem).knobs) {
      if (knob.method == method.name) algorithm.parameters.push_back(knob.info);
    }
  }
  return algorithms;
}

Domain Family::MakeDomain(const v1::Problem& problem, Space space) const {
  const auto rules = [this, problem](const Space& in,
                                     const Point& point) -> std::optional<Identity> {
    const auto policy = Resolve(problem, in.ToVariant(point));
    if (!policy) return std::nullopt;
    return Identity{Hash64(policy->selector), Hash64(policy->search_selector)};
  };
  return Domain(std::move(space), rules);
}

std::vector<uint64_t> Family::Sizes(const v1::Problem& problem,
                                    const std::vector<uint64_t>& asked) const {
  const TypeInfo offset = declared::Options(info_, problem).offset;
  if (asked.empty()) {
    std::vector<uint64_t> sizes = info_.sizes;
    if (offset.bytes == 8 && info_.wide_size != 0) sizes.push_back(info_.wide_size);
    return sizes;
  }
  const uint64_t largest = std::ranges::max(asked);
  if (std::cmp_greater(largest, offset.max) && offset.bytes == 4) {
    throw BadInput("size {} does not fit a {}4-byte offset; add --offset 8", FormatSize(largest),
                   info_.unsigned_offsets ? "" : "signed ");
  }
  if (largest > info_.largest) {
    throw BadInput("{} is checked on at most {} items, so size {} is too large", info_.name,
                   FormatSize(info_.largest), FormatSize(largest));
  }
  return asked;
}

std::vector<Workload> Family::SmallWorkloads() const {
  size_t most = 1;
  for (const AxisInfo& axis : info_.axes) most = std::max(most, axis.edges.size());
  std::vector<Workload> workloads;
  const auto add = [&](uint64_t size, size_t edge) {
    Workload& workload = workloads.emplace_back(SizedWorkload(size));
    for (const AxisInfo& axis : info_.axes)
      (*workload.mutable_fields())[axis.name] = ToProto(axis.edges.at(edge % axis.edges.size()));
  };
  for (size_t edge = 0; edge < most; ++edge) add(declared::kUnevenSize, edge);
  if (info_.axes.empty()) add(declared::kOtherUnevenSize, 0);
  add(declared::kTinySize, 0);
  add(declared::kEvenSize, 0);
  return workloads;
}

std::optional<Policy> Family::Resolve(const v1::Problem& problem,
                                      const v1::Variant& variant) const {
  return PolicyOf(Of(problem), variant);
}

uint64_t Family::Bytes(const v1::Problem& problem, const Workload& workload) const {
  const Declaration& declaration = Of(problem);
  // A recording or an imported winner may have any workload.
  for (const AxisInfo& axis : info_.axes) {
    if (workload.fields().contains(axis.name))
      axis.Check(FromProto(workload.fields().at(axis.name)));
  }
  if (Elements(workload) == 0) return 0;
  uint64_t bytes = 0;
  for (const declared::Buffer& buffer : declaration.buffers) {
    const uint64_t items = (buffer.moved ? buffer.moved : buffer.length)(workload);
    bytes += items * ItemBytes(declaration, buffer);
  }
  return bytes;
}

Source Family::SourceOf(const v1::Problem& problem) const {
  const Declaration& declaration = Of(problem);
  if (declaration.quick) {
    Source source = GeneratedSource(folder_, QuickCode(declaration, folder_, problem.source()));
    source.options = declaration.quick->options;
    return source;
  }
  Source source = GeneratedSource(folder_, LauncherCode(declaration, folder_));
  source.by_nvcc = source.library = true;
  // Without a gate, the host's part of the call is timed too.
  if (declaration.synchronises) source.options.emplace_back("-O2");
  return source;
}

Source Family::SupportSourceOf(const v1::Problem& problem) const {
  const std::string reference = ReferenceCode(Of(problem), folder_);
  if (!info_.quick) return ForNvrtc(GeneratedSource(folder_, reference));
  // With the variants' includes and options, it shares their precompiled header.
  const Source variants = SourceOf(problem);
  Source source = GeneratedSource(folder_, variants.text + reference);
  source.options = variants.options;
  return source;
}

Source Family::SurveyOf(const v1::Problem& problem, int arch) const {
  const Declaration& declaration = Of(problem);
  Source source =
      info_.quick ? SourceOf(problem) : ForNvrtc(GeneratedSource(folder_, TuningCode(declaration)));
  source.text += SurveyCode(declaration, arch);
  return source;
}

Symbols Family::KernelSymbols(const v1::Problem& problem, const std::string& selector) const {
  const auto& quick = Of(problem).quick;
  return quick ? quick->kernels(selector, declared::IsLean(selector)) : Symbols{selector};
}

Symbols Family::SupportSymbols(const v1::Problem& problem, int arch) const {
  Symbols symbols{"warpsweep::declared::Fill", "warpsweep::declared::Inspect"};
  if (const auto& quick = Of(problem).quick; quick && quick->support)
    std::ranges::copy(quick->support(arch), std::back_inserter(symbols));
  return symbols;
}

CubApi Family::Api(const v1::Problem& problem) const { return ApiOf(Of(problem)); }

std::vector<std::string> Family::PolicyCode(const v1::Problem& problem,
                                            const v1::Variant& variant) const {
  return ExportedStatements(Of(problem), variant);
}

}  // namespace warpsweep
