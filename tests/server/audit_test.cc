#include "search/prove/audit.h"

#include <gmock/gmock.h>

#include "core/space/space.h"
#include "tunable/tunable.h"

namespace warpsweep {
namespace {

// An H100 showed this loss for a sort of pairs, whose tile of 8,192 fills its 132 SMs at 1,081,344.
TEST(HurriedAudits, FindTheLossPastAWholeWaveOfTiles) {
  v1::Plan plan;
  plan.mutable_problem()->set_kernel("radix-sort");
  const TunablePtr sort = BuiltInTunable(plan.problem());
  *plan.mutable_problem() = sort->Normalize(plan.problem());
  const v1::Variant variant = sort->ParseVariant(plan, "ipt_16.tpb_512");
  v1::Speedup proven;
  (*proven.mutable_workload()->mutable_fields())["elements"].set_number_value(1 << 20);
  proven.set_speedup(1.05);
  proven.set_base_seconds(75e-6);
  Audit::Setup setup = sort->AuditOf(plan);
  setup.seconds = 0.1;
  setup.sm_count = 132;
  for (; setup.seed < 10; ++setup.seed) {
    Audit audit(setup, {{variant, 1 << 16, 1 << 28, {proven}, 0.98}}, {1 << 20});
    while (audit.next()) {
      v1::ConfirmReport report;
      for (const v1::Heat& heat : audit.next().value().heats()) {
        v1::HeatReport& out = *report.add_heats();
        *out.mutable_workload() = heat.workload();
        const uint64_t size = Elements(heat.workload());
        for (uint32_t round = 0; round < heat.rounds(); ++round) {
          out.mutable_base()->add_gpu_seconds(75e-6);
          (*out.mutable_variants())[variant.name()].add_gpu_seconds(
              size > 1'081'344 && size < 1'160'000 ? 82e-6 : 71e-6);
        }
      }
      audit.Take(report);
    }
    const std::vector<Audit::Span> kept = audit.Kept(0);
    ASSERT_EQ(kept.size(), 2) << setup.seed;
    EXPECT_LE(kept[0].high, 1'081'344);
    EXPECT_GE(kept[1].low, 1'160'000);
  }
}

}  // namespace
}  // namespace warpsweep
