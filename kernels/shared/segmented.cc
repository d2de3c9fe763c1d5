#include "kernels/shared/segmented.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/shared/device/shared.h"
#include "kernels/shared/inputs.h"

namespace warpsweep::declared {
namespace {

constexpr double kLongestMean = 0x1p40;

// A winner serves means up to this many times shorter or longer than it was tuned for, and is
// audited at both ends.
constexpr double kReach = 2;
constexpr const char* kShorter = "@shorter";
constexpr const char* kLonger = "@longer";

const std::vector<std::string>& Mixes() {
  static const std::vector<std::string> kMixes{"equal", "uniform", "heavy", "half", "double"};
  return kMixes;
}

// Bounded shapes come first, the tightest of them foremost. Where the reaches of two lengths
// overlap, the nearer length is taken.
std::vector<ShapeCase> SegmentCases(const std::vector<Shape>& shapes) {
  std::vector<ShapeCase> cases;
  for (size_t s = 0; s < shapes.size(); ++s) {
    const double length = AxisValue(shapes[s], "length");
    const double spread = AxisValue(shapes[s], "spread");
    double low = length / kReach;
    double high = length * kReach;
    for (const Shape& other : shapes) {
      const double between = std::sqrt(length * AxisValue(other, "length"));
      if (AxisValue(other, "spread") != spread) continue;
      if (AxisValue(other, "length") < length) low = std::max(low, between);
      if (AxisValue(other, "length") > length) high = std::min(high, between);
    }
    std::string condition = fmt::format("mean >= {} && mean <= {}", low, high);
    if (spread != 0) condition += fmt::format(" && longest != 0 && longest <= {} * mean", spread);
    cases.push_back({s, condition});
  }
  std::ranges::stable_sort(cases, {}, [&](const ShapeCase& each) {
    const double spread = AxisValue(shapes[each.shape], "spread");
    return spread == 0 ? HUGE_VAL : spread;
  });
  return cases;
}

constexpr ShapeCode kSegmentCode{
    .parameters = "std::uint64_t longest = 0",
    .arguments = "segments > 0 ? static_cast<double>(count) / segments : 0, longest",
    .inputs = "[[maybe_unused]] double mean = 0, [[maybe_unused]] std::uint64_t longest = 0",
    .cases = SegmentCases};

uint64_t LongestIn(const Workload& workload) {
  const uint64_t segments = SegmentsIn(workload);
  return Number("spread")(workload) * ((Elements(workload) + segments - 1) / segments);
}

std::string MixName(const Workload& workload) {
  return workload.fields().contains("mix") ? workload.fields().at("mix").string_value() : "";
}

uint64_t MixOf(const Workload& workload) {
  const uint64_t mix = std::ranges::find(Mixes(), MixName(workload)) - Mixes().begin();
  return mix > kHeavyTailedLengths ? kEqualLengths : mix;
}

}  // namespace

FamilyInfo Segmented(FamilyInfo info, bool with_cliffs) {
  // The small checks have empty segments, segments about as long as a tile, and a single segment.
  info.axes.insert(
      info.axes.begin(),
      {{.name = "length",
        .values = "16,64,256,1024,4096",
        .min = 1,
        .max = kLongestMean,
        .whole = true,
        .description = "the mean length of a segment",
        .shape = true,
        .edges = {37.0, 1.0, 700.0, 4096.0, kLongestMean}},
       {.name = "spread",
        .values = "0,4",
        .max = 1 << 20,
        .whole = true,
        .description = "no segment is over this many times the mean length; 0: there is no bound",
        .shape = true,
        .edges = {0.0}},
       {.name = "mix",
        .values = with_cliffs ? "equal,uniform,heavy,half,double" : "equal,uniform,heavy",
        .description = "how the lengths vary: not at all, up to twice the mean, or with a heavy "
                       "tail; or all are half or double the mean",
        .words = Mixes(),
        .edges = {"heavy", "uniform", "heavy", "equal"}}});
  info.sizes = {1 << 22, 1 << 26};
  info.conditions = {kShorter, kLonger};
  info.shape_code = &kSegmentCode;
  return info;
}

uint64_t SegmentsIn(const Workload& workload) {
  double length = AxisValue(workload, "length");
  // The last two mixes are at the ends of the reach already, whatever the condition.
  const std::string mix = MixName(workload);
  if (mix == "half" || (mix != "double" && workload.fields().contains(kShorter))) {
    length /= kReach;
  } else if (mix == "double" || workload.fields().contains(kLonger)) {
    length *= kReach;
  }
  return std::max<uint64_t>(1, std::llround(static_cast<double>(Elements(workload)) / length));
}

Declaration WithSegments(Declaration declaration, bool passes_offsets) {
  declaration.scalars.insert(declaration.scalars.end(),
                             {{"segments", SegmentsIn}, {"longest", LongestIn}, {"mix", MixOf}});
  Buffer& offsets = declaration.buffers.emplace_back(Input(
      "offsets", "offset", [](const Workload& each) { return SegmentsIn(each) + 1; },
      "SegmentStart"));
  offsets.passed = passes_offsets;
  if (!passes_offsets) offsets.moved = Constant(0);
  declaration.arguments.push_back({"std::int64_t", "segments", "d.segments"});
  return declaration;
}

Declaration WithSortedSegments(Declaration declaration, const Options& options) {
  declaration.scalars = {Chance(),
                         {"descending", Constant(options["order"] == "descending" ? 1 : 0)}};
  declaration.buffers = {Input("keys_in", "item", Elements, "RandomBits"),
                         Output("keys_out", "item", Elements, "KeyFollowsInSegment")};
  if (options.pairs()) {
    declaration.buffers.insert(declaration.buffers.end(),
                               {Input("values_in", "value", Elements, "OwnIndex"),
                                Output("values_out", "value", Elements, "ValueFollowsInSegment")});
  }
  return WithSegments(std::move(declaration));
}

std::string SortArguments(const Options& options) {
  return fmt::format("keys_in, keys_out, {}items, segments, offsets, offsets + 1",
                     options.pairs() ? "values_in, values_out, " : "");
}

}  // namespace warpsweep::declared
