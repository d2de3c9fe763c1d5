#include "tests/server/fleet.h"
#include "tests/support/expect.h"

namespace warpsweep {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::HasSubstr;

class Workloads : public Fleet {
 protected:
  v1::Plan PlanOf(const v1::JobSpec& spec) {
    v1::DescribeSpaceRequest request;
    *request.mutable_spec() = spec;
    return client_->Call(request).plan();
  }

  static void AddAxis(v1::JobSpec& spec, const std::string& name, const std::vector<double>& values,
                      const std::vector<double>& weights = {}) {
    v1::Axis& axis = *spec.add_axes();
    axis.set_name(name);
    for (const double value : values) axis.add_values()->set_number_value(value);
    axis.mutable_weights()->Assign(weights.begin(), weights.end());
  }

  static v1::JobSpec TopK() {
    v1::JobSpec spec;
    spec.mutable_problem()->set_kernel("topk");
    spec.add_sizes(1 << 20);
    return spec;
  }
};

TEST_F(Workloads, AxesMultiplyAndEachValueKeepsItsWeight) {
  v1::JobSpec spec = TopK();
  AddAxis(spec, "K", {100, 10}, {3, 1});
  const v1::Plan plan = PlanOf(spec);
  std::vector<std::string> names;
  std::ranges::transform(plan.workloads(), std::back_inserter(names), WorkloadName);
  EXPECT_THAT(names, ElementsAre("2^20 entropy=0.201 k=10", "2^20 entropy=1 k=10",
                                 "2^20 entropy=0.201 k=100", "2^20 entropy=1 k=100"));
  EXPECT_THAT(plan.weights(),
              ElementsAre(DoubleEq(0.125), DoubleEq(0.125), DoubleEq(0.375), DoubleEq(0.375)));
}

TEST_F(Workloads, BadAxesAndWeightsAreRefused) {
  const auto with = [&](const std::string& name, const std::vector<double>& values,
                        const std::vector<double>& weights) {
    return [=, this] {
      v1::JobSpec spec = TopK();
      AddAxis(spec, name, values, weights);
      PlanOf(spec);
    };
  };
  EXPECT_THAT(with("entropi", {1}, {}), RefusesWith("did you mean \"entropy\""));
  EXPECT_THAT(with("entropy", {1.5}, {}), RefusesWith("from 0 to 1"));
  EXPECT_THAT(with("k", {2.5}, {}), RefusesWith("whole numbers"));
  EXPECT_THAT(with("k", {1, 2}, {1}), RefusesWith("1 weights for 2 values"));
  EXPECT_THAT(with("k", {}, {1, 2, 3}), RefusesWith("3 weights for 2 values"));
  EXPECT_THAT(with("k", {1, 2}, {0, 0}), RefusesWith("not all may be 0"));
  EXPECT_THAT(with("k", {1, 2}, {1, -1}), RefusesWith("must be 0 or from"));
  EXPECT_THAT(with("k", {2, 2}, {1, 3}), RefusesWith("given twice"));
}

TEST_F(Workloads, TheSearchTopAndBestScoreByTheJobsOwnWeights) {
  FakeDevice& gpu = NewGpu();
  gpu.speedup = [](const v1::Variant& variant, uint64_t size) {
    return (IntParam(variant, "ipt") == 7) == (size == 1 << 20) ? 1.3 : 1.0;
  };
  Attach(gpu);
  v1::JobSpec spec = Spec("7:8");
  EXPECT_EQ(Items(Finish(spec).winner()), 8);

  spec.mutable_sizes()->SwapElements(0, 1);
  spec.add_size_weights(1);
  spec.add_size_weights(9);
  const v1::Search search = Finish(spec);
  v1::ListResultsRequest top;
  top.set_job_id(2);
  for (const v1::Result& result :
       {search.winner(), client_->Call(top).results(0), Best().answer().result()}) {
    EXPECT_EQ(Items(result), 7);
    EXPECT_NEAR(result.score(), 1.27, 0.01);
    EXPECT_DOUBLE_EQ(result.speedups(0).weight(), 0.9);
  }
}

class Verifying : public Fleet {
 protected:
  static v1::JobSpec Verify(const std::vector<std::string>& variants = {}) {
    v1::JobSpec spec;
    *spec.mutable_problem() = Reduce();
    spec.mutable_verify()->mutable_variants()->Assign(variants.begin(), variants.end());
    return spec;
  }
};

TEST_F(Verifying, SaysWhetherTheWinnersStillHoldAndChangesNone) {
  Attach(NewGpu());
  Finish(Spec());
  const v1::Search same = Finish(Verify());
  ASSERT_EQ(same.verified_size(), 2);  // Overall, and its one band.
  EXPECT_TRUE(same.verified(0).holds());
  EXPECT_EQ(same.verified(0).result().speedups_size(), 2);
  EXPECT_GT(same.verified(1).result().speedups_size(), 2);
  EXPECT_NEAR(same.verified(0).result().score(), same.verified(0).published().score(), 0.005);

  workers_.clear();
  FakeDevice& changed = NewGpu();
  changed.speedup = [](auto&, uint64_t size) { return size == 1 << 20 ? 0.95 : 1.2; };
  Attach(changed);
  EXPECT_FALSE(Finish(Verify()).verified(0).holds());
  EXPECT_EQ(Best().answer().job_id(), 1);
}

TEST_F(Verifying, NamedVariantsFailAloneAndNeedNoEarlierJob) {
  FakeDevice& gpu = NewGpu();
  gpu.arch = "sm_75";
  gpu.fault = [](const v1::Variant& variant, uint64_t) {
    return variant.name().starts_with("ipt_9")
               ? std::optional(MakeFailure(v1::VARIANT_STATUS_CRASHED, "it crashed"))
               : std::nullopt;
  };
  Attach(gpu);
  const v1::Search search =
      Finish(Verify({"TPB_128.ipt_12.ipv_1", "ipt_9.tpb_128.ipv_1", "ipt_7.tpb_128.ipv_1"}));
  ASSERT_EQ(search.verified_size(), 3);
  EXPECT_EQ(search.verified(0).result().variant(), "ipt_12.tpb_128.ipv_1");
  EXPECT_NEAR(search.verified(0).result().score(), 1.2, 0.005);
  EXPECT_EQ(search.verified(1).failure().reason(), "it crashed");
  EXPECT_FALSE(search.verified(2).holds());
  EXPECT_THAT(Await(Submit(Verify())).message(), HasSubstr("has no winner to verify"));
  EXPECT_THAT([&] { Submit(Verify({"ipt_7.tpb_128"})); }, RefusesWith("lacks a value for ipv"));
  EXPECT_THAT([&] { Submit(Verify({"ipt_7:9.tpb_128.ipv_1"})); },
              RefusesWith("not a variant's name"));
}

TEST_F(Verifying, AnImportedWinnerIsTriedFirstAndOutrankedOnceItIsMeasured) {
  v1::ImportWinnersRequest request;
  v1::Answer& answer = *request.add_answers();
  answer.mutable_problem()->set_kernel("reduce");
  answer.mutable_environment()->mutable_gpu()->set_model("Theirs");
  answer.mutable_environment()->mutable_gpu()->set_arch("sm_86");
  v1::Variant variant;
  variant.set_name("ipt_19.tpb_416.ipv_2");
  (*answer.mutable_result() = MakeResult(variant, {}, {})).set_score(9);
  EXPECT_EQ(client_->Call(request).added(), 1);

  FakeDevice& gpu = NewGpu();
  gpu.arch = "sm_86";
  gpu.speedup = [&](const v1::Variant& v, uint64_t) {
    return v.name() == variant.name() ? 1.1 : 0.9;
  };
  Attach(gpu);
  v1::JobSpec spec = Spec();
  spec.clear_params();
  spec.set_max_variants(4);
  EXPECT_EQ(Finish(spec).winner().variant(), variant.name());
  EXPECT_EQ(Best(0, "sm_86").answer().result().origin(), v1::ORIGIN_MEASURED);
  EXPECT_EQ(Best(0, "sm_86").others(0).result().score(), 9);
  spec.set_no_warm_start(true);
  EXPECT_NE(Finish(spec).fastest().variant(), variant.name());
  workers_.clear();
}

}  // namespace
}  // namespace warpsweep
