#include "kernels/shared/declare.h"

namespace warpsweep::declared::find {
namespace {

Declaration Declare(const Options& options) {
  Buffer in = Input("in", "item", Elements, "MatchesFromFirst");
  in.moved = Part("position");
  return {.header = "device_find.cuh",
          .tuning = "tuning_find.cuh",
          .policy = "cub::FindIfPolicy",
          .fallback = "cub::detail::find::policy_selector_from_types<item>",
          .knobs = {Items(options.item.bytes), Threads("64,128,256,512,1024"), VectorSize(),
                    LoadModifier(true)},
          .legal = [](const Values& values) { return values["ipt"] % (1 << values["ipv"]) == 0; },
          .scalars = {{"first", Part("position")}},
          .buffers = {in, Output("found", "offset", Constant(1), "IsFirstMatch")},
          .arguments = {{"Predicate", "predicate", "InFirstClasses<1>{}", true}},
          .call = "cub::DeviceFind::FindIf(in, found, predicate, items, tuned)"};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("find",
                              {.name = "find",
                               .description = "cub::DeviceFind::FindIf",
                               .options = {TypeOption()},
                               .axes = {PositionAxis("0,0.5,1")},
                               .kernels_together = 20},
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::find
