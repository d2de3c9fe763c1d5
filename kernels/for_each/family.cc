#include "kernels/shared/declare.h"

namespace warpsweep::declared::for_each {
namespace {

Declaration Declare(const Options& /*options*/) {
  // Every item is read and then written.
  const Measure twice = [](const Workload& workload) { return 2 * Elements(workload); };
  return {.header = "device_for.cuh",
          .tuning = "tuning_for.cuh",
          .policy = "cub::ForPolicy",
          .fallback = "cub::detail::for_each::policy_selector",
          .knobs = {Items("1:16:1"), Threads()},
          .buffers = {Output("data", "item", Elements, "IsIncrementedOnce", twice)},
          .arguments = {{"Op", "op", "Increment{}", true}},
          .call = "cub::DeviceFor::ForEachN(data, items, op, tuned)"};
}

}  // namespace

const Family& GetFamily() {
  static const Family kFamily("for_each",
                              {.name = "for-each",
                               .description = "cub::DeviceFor::ForEachN",
                               .options = {TypeOption()},
                               .kernels_together = 20},
                              Declare);
  return kFamily;
}

}  // namespace warpsweep::declared::for_each
