// Jobs of the declared families, from the survey to the exported header.

#include "cli/client/series.h"
#include "core/results/result.h"
#include "core/space/shapes.h"
#include "formats/winners/cub_header.h"
#include "kernels/shared/sources.h"
#include "tests/server/fleet.h"
#include "tests/support/variants.h"
#include "tunable/all_of_cub.h"
#include "tunable/tunable.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;
using testing::Not;

class DeclaredJobs : public Fleet {
 protected:
  DeclaredJobs() {
    gpu_.speedup = [](auto&, auto) { return 1.0; };
    AddSourceHashes(gpu_.sources);
  }

  static v1::JobSpec SegmentedJob(const std::vector<double>& lengths) {
    v1::JobSpec spec;
    *spec.mutable_problem() = ParseProblem("segmented-reduce");
    spec.mutable_params()->insert({{"ipt", "8"}, {"tpb", "64,128,512"}, {"ipv", "0"}, {"ld", "0"}});
    spec.add_sizes(1 << 26);
    v1::Axis& axis = *spec.add_axes();
    axis.set_name("length");
    for (const double length : lengths) axis.add_values()->set_number_value(length);
    return spec;
  }

  // Small blocks win on short segments, but the smallest lose on a huge segment.
  static double SegmentedGain(const v1::Variant& variant, const Workload& workload) {
    const auto& axes = workload.fields();
    const bool huge =
        axes.at("mix").string_value() == "heavy" && axes.at("spread").number_value() == 0;
    const int threads = IntParam(variant, "tpb");
    if (axes.at("length").number_value() > 1000) return threads == 512 ? 1.3 : 0.8;
    if (threads == 64) return huge ? 0.5 : 2;
    return threads == 128 ? 1.2 : 0.7;
  }

  std::vector<v1::Answer> Winners(const std::string& kernel) {
    v1::ListWinnersRequest request;
    request.add_kernels(kernel);
    std::vector<v1::Answer> answers = ToVector(client_->Call(request).answers());
    std::erase_if(answers, [](const v1::Answer& answer) {
      return answer.environment().origin() == v1::ORIGIN_SHIPPED;
    });
    return answers;
  }

  static std::map<std::string, int> ThreadsByShape(const v1::Answer& answer) {
    std::map<std::string, int> threads;
    for (const v1::ShapeWinner& each : answer.shapes()) {
      threads[WorkloadName(each.shape())] =
          each.result().variant() == kBase ? 0 : IntParam(VariantOf(each.result()), "tpb");
    }
    return threads;
  }

  FakeDevice& gpu_ = NewGpu();
};

TEST_F(DeclaredJobs, ASearchStartsFromTheDefaultAndItsNeighbours) {
  for (const auto& [name, value] : std::map<std::string, double>{{"ipt", 2}, {"tpb", 256}})
    (*gpu_.base_values.mutable_fields())[name].set_number_value(value);
  Attach(gpu_);
  v1::JobSpec spec;
  *spec.mutable_problem() = ParseProblem("for-each");
  spec.set_max_variants(5);
  Finish(spec);
  using testing::Key;
  EXPECT_THAT(gpu_.screened(), testing::UnorderedElementsAre(
                                   Key("ipt_2.tpb_256"), Key("ipt_1.tpb_256"), Key("ipt_3.tpb_256"),
                                   Key("ipt_2.tpb_224"), Key("ipt_2.tpb_288")));
}

TEST_F(DeclaredJobs, SegmentedSortFirstTriesTilesThatHoldItsSegments) {
  for (const auto& [name, value] : std::map<std::string, double>{{"ipt", 23},
                                                                 {"tpb", 256},
                                                                 {"bits", 6},
                                                                 {"ra", 1},
                                                                 {"ipsw", 7},
                                                                 {"tpsw", 2},
                                                                 {"ipmw", 7},
                                                                 {"tpmw", 4},
                                                                 {"pt", 500}})
    (*gpu_.base_values.mutable_fields())[name].set_number_value(value);
  Attach(gpu_);
  v1::JobSpec spec = SegmentedJob({128});
  *spec.mutable_problem() = ParseProblem("segmented-sort");
  spec.clear_params();
  spec.set_max_variants(3);
  Finish(spec);
  const auto holds_256 =
      testing::AllOf(testing::StartsWith("ipt_23.tpb_256."), testing::HasSubstr("ipmw_9.tpmw_5"));
  EXPECT_THAT(gpu_.screened(),
              testing::AllOf(testing::SizeIs(3), testing::Each(testing::Key(holds_256))));
}

TEST_F(DeclaredJobs, SegmentedWinnersAreKeptByLengthAndBound) {
  gpu_.by_workload = SegmentedGain;
  Attach(gpu_);
  Finish(SegmentedJob({256}));
  Finish(SegmentedJob({4096}));
  const std::vector<v1::Answer> answers = Winners("segmented-reduce");
  ASSERT_EQ(answers.size(), 1);
  const std::map<std::string, int> expected{{"length=256 spread=0", 128},
                                            {"length=256 spread=4", 64},
                                            {"length=4096 spread=0", 512},
                                            {"length=4096 spread=4", 512}};
  EXPECT_EQ(ThreadsByShape(answers[0]), expected);

  const std::string header = FormatCubHeader(answers, "tuned");
  const size_t bounded =
      header.find("mean >= 128 && mean <= 512 && longest != 0 && longest <= 4 * mean");
  const size_t unbounded = header.find("mean >= 128 && mean <= 512", bounded + 1);
  EXPECT_LT(bounded, unbounded) << header;
  EXPECT_NE(unbounded, std::string::npos) << header;

  v1::ImportWinnersRequest request;
  v1::Answer& elsewhere = *request.add_answers() = answers[0];
  elsewhere.mutable_environment()->mutable_gpu()->set_model("Another");
  client_->Call(request);
  EXPECT_EQ(ThreadsByShape(Winners("segmented-reduce").back()), expected);
  (*elsewhere.mutable_shapes(0)->mutable_shape()->mutable_fields())["length"].set_string_value(
      "1) {}");
  EXPECT_THAT([&] { client_->Call(request); }, RefusesWith("length cannot be"));
}

TEST_F(DeclaredJobs, ASegmentedWinnerMustHoldOnShorterAndLongerSegments) {
  gpu_.by_workload = [](const v1::Variant& variant, const Workload& workload) {
    const bool loses = IntParam(variant, "tpb") == 64 && workload.fields().contains("@longer");
    return loses ? 0.9 : SegmentedGain(variant, workload);
  };
  Attach(gpu_);
  Finish(SegmentedJob({256}));
  EXPECT_THAT(FormatCubHeader(Winners("segmented-reduce"), "tuned"),
              Not(HasSubstr("threads_per_block = 64")));
}

TEST_F(DeclaredJobs, AUsersKernelKeepsANameThatAFamilyHasSinceTaken) {
  scratch_.Write("k.cu", "// ipt\n");
  gpu_.blobs = scratch_.Path("blobs");
  Attach(gpu_);
  Finish(Upload(R"(name = "histogram"
source = "k.cu"
kernel = "k"
args = ["y"]
grid = 1
block = "32 * ipt"
base.ipt = 1
params.ipt = "1:2"
buffers.y = { type = "u8", size = 16 })"));
  v1::GetBestRequest request;
  request.mutable_problem()->set_kernel("histogram");
  EXPECT_EQ(KindOf(client_->Call(request).problem()), KernelKind::kSpec);
  (*request.mutable_problem()->mutable_options())["type"] = "i32";
  EXPECT_EQ(KindOf(client_->Call(request).problem()), KernelKind::kFamily);
  request.mutable_problem()->clear_options();
  EXPECT_EQ(KindOf(request.problem()), KernelKind::kRecorded);
}

TEST(DeclaredFamilies, NeedAWorkerWithNvccAndTheirSource) {
  v1::RegisterRequest worker;
  v1::Toolchain& toolchain = *worker.mutable_environment()->mutable_toolchain();
  const auto refusal = [&](const char* words) {
    return BuiltInTunable(ParseProblem(words))->Refusal(&worker);
  };
  toolchain.set_source_sha256("05ded8576813d947ff5104f5cc71189579c3cacf58e42e4fc29d9dfcc80a2256");
  EXPECT_THAT(refusal("select"), HasSubstr("upgrade it"));
  EXPECT_THAT(refusal("reduce op=argmax"), HasSubstr("upgrade it"));
  AddSourceHashes(toolchain);
  EXPECT_THAT(refusal("reduce op=argmax"), HasSubstr("no working nvcc"));
  EXPECT_EQ(refusal("reduce op=max"), "");
  toolchain.set_nvcc("13");
  EXPECT_EQ(refusal("select"), "");
}

TEST_F(DeclaredJobs, ASeriesResumesAndSpendsMoreWhereTheBaseIsFarFromTheBandwidth) {
  gpu_.gb_per_second = 8 * (1 << 20) / 1e-3 / 1e9 * 2;
  Attach(gpu_);
  v1::JobSpec common;
  common.set_budget_seconds(1200);
  common.set_max_variants(2);
  common.add_sizes(1 << 20);
  // In the same time, these move a quarter, all, and a half of what the card can.
  const Series series(common, {ParseProblem("reduce type=u32"), ParseProblem("for-each type=i64"),
                               ParseProblem("adjacent-difference")});
  std::vector<v1::JobSpec> run;
  size_t stop_after = 2;
  const auto go = [&] {
    return series.Run(*client_, "card", false, [&](const v1::JobSpec& step) {
      if (run.size() == stop_after) return std::optional<v1::Job>();
      return std::optional(Await(Submit(run.emplace_back(step))));
    });
  };
  EXPECT_EQ(go().size(), 2);
  stop_after = SIZE_MAX;
  EXPECT_EQ(go().size(), 5);
  ASSERT_EQ(run.size(), 5);
  EXPECT_EQ(run[2].budget_seconds(), 200);
  EXPECT_EQ(run[3].problem().kernel(), "reduce");
  EXPECT_EQ(run[4].problem().kernel(), "adjacent-difference");
  EXPECT_NEAR(run[3].budget_seconds(), 0.6 * 0.98 * 1200, 10);
  // These jobs take almost no time, so the last one gets what the others have left.
  EXPECT_NEAR(run[4].budget_seconds(), 0.98 * 1200, 10);
  go();
  EXPECT_EQ(run.size(), 10);
  EXPECT_THAT([&] { Series(common, AllOfCub({})); }, RefusesWith("a budget of at least"));
}

}  // namespace
}  // namespace warpsweep
