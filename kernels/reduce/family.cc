#include <fmt/core.h>

#include "kernels/sum/options.h"

namespace warpsweep::reduce {
namespace {

FamilyInfo Info() {
  return {
      .name = "reduce",
      .description = "cub::DeviceReduce::Sum",
      .source = "kernels/reduce/device.cuh",
      .options = sum::OptionInfos(),
      .algorithms = {{.parameters = {sum::ItemsParameter(),
                                     sum::ThreadsParameter(),
                                     {"ipv", "1:2:1", 0, 2, "log2 of the items per vector load"}}}},
  };
}

class Reduce : public Family {
 public:
  Reduce() : Family(Info()) {}

  std::vector<uint64_t> Sizes(const v1::Problem& problem,
                              const std::vector<uint64_t>& asked) const override {
    return sum::Sizes(sum::Options(problem), asked);
  }

  std::optional<Policy> Resolve(const v1::Problem& problem,
                                const v1::Variant& variant) const override {
    const sum::Options options(problem);
    if (variant.name() == kBase) return sum::BasePolicy(options);
    const auto [threads, items] = sum::ScaledTile(options, variant);
    const int vec = 1 << IntParam(variant, "ipv");
    const std::string selector = fmt::format("warpsweep::Tuned<{}, {}, {}>", threads, items, vec);
    return Policy{.text = fmt::format("{} threads, {} items, vec {}", threads, items, vec),
                  .selector = selector,
                  .search_selector = selector,
                  .shape = fmt::format("{}x{}", threads, items)};
  }

  std::vector<std::string> Symbols(const v1::Problem& problem,
                                   const std::string& selector) const override {
    const sum::Options options(problem);
    const std::string item = options.type.c_name;
    const std::string offset = options.offset_type();
    const std::string accumulator = fmt::format("warpsweep::Accumulator<{}>", item);
    constexpr const char* kSingleTile =
        "cub::detail::reduce::DeviceReduceSingleTileKernel<{}, {}*, {}*, {}, cuda::std::plus<>, "
        "{}, {}>";
    return {
        fmt::format("&warpsweep::policy<{}>", selector),
        fmt::format("cub::detail::reduce::DeviceReduceKernel<{0}, true, const {1}*, {2}*, {3}, "
                    "{3}, cuda::std::plus<>, {2}, {1}, cuda::std::identity>",
                    selector, item, accumulator, offset),
        fmt::format(kSingleTile, selector, accumulator, item, "int", item, accumulator),
        fmt::format(kSingleTile, selector, "const " + item, item, offset, item, accumulator),
    };
  }
};

}  // namespace

const Family& GetFamily() {
  static const Reduce kFamily;
  return kFamily;
}

}  // namespace warpsweep::reduce
