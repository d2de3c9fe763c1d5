#include "kernels/shared/folds.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/shared/device/shared.h"
#include "kernels/shared/inputs.h"
#include "kernels/shared/item_type.h"

namespace warpsweep::declared {
namespace {

// More parts would slow every check, and fewer would slow the making of an input.
constexpr uint64_t kMostParts = 1024;

}  // namespace

Fold::Fold(const Options& options, bool prefixes) : accumulator(options.item) {
  const std::string& name = options["op"];
  const uint64_t number = name == "min" ? kMinimum : name == "max" ? kMaximum : kSum;
  op = {"op", Constant(number)};
  if (options.custom()) {
    functor = "::Op";
    rule = "warpsweep::declared::Own<::Item, ::Op, ::Identity, ::Generate>";
    exported.preamble = fmt::format(
        "// Declare Item and Op, as they were tuned, before including this header.\n"
        "static_assert(sizeof(::Item) == {}, \"this was tuned for another Item\");\n",
        options.item.bytes);
  } else {
    functor = number == kSum ? "cuda::std::plus<>" : fmt::format("cuda::{}imum<>", name);
    rule = fmt::format("warpsweep::declared::BuiltIn<{}, {}, {}>", options.item.c_name, number,
                       prefixes);
  }
  const bool promoted = name == "sum" && options.item.integer() && options.item.bytes < 4;
  if (promoted) accumulator = FindItemType("i32");
  preamble =
      fmt::format("using op = {};\nusing accumulator = {};\n", functor, promoted ? "int" : "item");
}

Tile Fold::Scaled(int threads, int items) const {
  const int bytes = accumulator.bytes;
  return FitTile(threads, std::clamp(items * 4 / bytes, 1, items * 2), bytes);
}

std::vector<Knob> Fold::TileKnobs(const std::string& below) const {
  return NominalTile([fold = *this](int threads, int items) { return fold.Scaled(threads, items); },
                     below, std::max(2, accumulator.bytes));
}

std::vector<Buffer> Fold::TotalBuffers(const std::string& checker) const {
  const auto count = [](const Workload& each) { return std::min(Elements(each), kMostParts); };
  Buffer parts = Hidden(Input("parts", "item", count, Ruled("FoldOfPart")));
  parts.moved = Constant(0);
  return {Input("in", "item", Elements, Ruled("Term")),
          Output("out", "item", Constant(1), Ruled(checker), Constant(0)), parts};
}

std::string Fold::Describer() const {
  return fmt::format("warpsweep::declared::Describe<{}, {}>", rule, accumulator.c_name);
}

}  // namespace warpsweep::declared
