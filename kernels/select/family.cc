#include "kernels/shared/declare.h"

namespace warpsweep::declared::select {
namespace {

Declaration Declare(const Options& options) {
  return {.header = "device_select.cuh",
          .tuning = "tuning_select_if.cuh",
          .policy = "cub::SelectPolicy",
          .fallback =
              "cub::detail::select::policy_selector_from_types<const item*, cub::NullType*, item*, "
              "cuda::std::int64_t, cub::SelectImpl::Select>",
          .part = "lookback.",
          .knobs = LookbackKnobs(options.item.bytes),
          .legal = TileOf(options.item.bytes),
          .scalars = {{"share", Share("selectivity")}},
          .buffers = {Input("in", "item", Elements, "ChosenOrNot", "IsKeptIfChosen"),
                      Output("out", "item", Elements, "", Part("selectivity")),
                      Output("selected", "offset", Constant(1), "CountsTheChosen")},
          .arguments = {{"Predicate", "predicate", "InFirstClasses<1>{}", true}},
          .call = "cub::DeviceSelect::If(in, out, selected, items, predicate, tuned)"};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("select",
                              {.name = "select",
                               .description = "cub::DeviceSelect::If",
                               .options = {TypeOption()},
                               .axes = {SelectivityAxis()}},
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::select
