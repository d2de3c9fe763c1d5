// A job gives each shape of a user's kernel its own winner, and audits what it publishes.

#include "core/space/shapes.h"

#include "core/results/result.h"
#include "tests/server/fleet.h"
#include "tests/support/expect.h"

namespace warpsweep {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kShapedSpec = R"(
source = "k.cu"
kernel = "k"
args = ["y"]
grid = 1
block = "32 * ipt"
base.ipt = 1
params.ipt = "1:8"
buffers.y = { type = "u8", size = 16 }
)";
constexpr const char* kThreeShapes =
    "workloads = [{M = 12, N = 1}, {M = 64, N = 2}, {M = 128, N = 2}]\n";

double AxisOf(const Workload& workload, const char* axis) {
  return workload.fields().at(axis).number_value();
}

class Shapes : public Fleet {
 protected:
  Shapes() {
    scratch_.Write("k.cu", "// ipt\n");
    gpu_.blobs = scratch_.Path("blobs");
    gpu_.speedup = [](auto&, auto) { return 1.0; };
    gpu_.by_workload = [this](const v1::Variant& variant, const Workload& workload) {
      const auto gain =
          gains_.find({static_cast<int>(AxisOf(workload, "M")), IntParam(variant, "ipt")});
      return gain == gains_.end() ? 0.9 : gain->second.load();
    };
    for (const auto& [place, gain] :
         {std::pair{std::pair{12, 3}, 1.5}, {{64, 4}, 1.3}, {{128, 8}, 1.405}, {{128, 4}, 1.4}})
      gains_[place] = gain;
  }

  v1::Search Tune(const std::string& more) {
    job_ = Upload(kShapedSpec + more);
    *job_.mutable_problem() = ReadSpec(scratch_.Path("job.toml")).spec.problem();
    Attach(gpu_);
    return Finish(job_);
  }

  v1::Answer At(const std::map<std::string, double>& at, bool nearest = false) {
    v1::GetBestRequest request;
    *request.mutable_problem() = job_.problem();
    for (const auto& [axis, value] : at)
      (*request.mutable_at()->mutable_fields())[axis].set_number_value(value);
    request.set_nearest(nearest);
    return client_->Call(request).answer();
  }

  static std::vector<std::string> Table(const auto& holder) {
    std::vector<std::string> names;
    for (const v1::ShapeWinner& shape : holder.shapes()) names.push_back(shape.result().variant());
    return names;
  }

  void TearDown() override { workers_.clear(); }

  FakeDevice& gpu_ = NewGpu();
  std::map<std::pair<int, int>, std::atomic<double>> gains_;  // The keys are M and ipt.
  v1::JobSpec job_;
};

TEST_F(Shapes, ShareAVariantThatIsWithinOnePercent) {
  const v1::Search search = Tune(kThreeShapes);
  EXPECT_EQ(search.winner().variant(), kBase);
  EXPECT_THAT(Table(search), ElementsAre("ipt_3", "ipt_4", "ipt_4"));
  EXPECT_EQ(search.evaluated(), 8);
}

TEST_F(Shapes, OnlyATunedOneIsProven) {
  Tune(kThreeShapes);
  const v1::Answer tuned = At({{"M", 12}, {"N", 1}});
  EXPECT_EQ(tuned.result().variant(), "ipt_3");
  EXPECT_TRUE(tuned.proven());
  const v1::Answer other = At({{"M", 60}, {"N", 2}});
  EXPECT_EQ(other.result().variant(), kBase);
  EXPECT_FALSE(other.proven());
  const v1::Answer near = At({{"M", 60}, {"N", 2}}, true);
  EXPECT_EQ(near.result().variant(), "ipt_4");
  EXPECT_EQ(AxisOf(near.shape(), "M"), 64);
  EXPECT_FALSE(near.proven());
  EXPECT_THAT([&] { At({{"M", 12}}); }, RefusesWith("lacks N"));
  EXPECT_THAT([&] { At({{"M", 12}, {"N", 1}, {"K", 1}}); }, RefusesWith("no axis \"K\""));
}

TEST_F(Shapes, AVariantIsChosenOnlyWhereItIsLegal) {
  gains_[{12, 8}] = 3;
  gpu_.allows = [](const v1::Variant& variant, const Workload& workload) {
    return static_cast<int>(AxisOf(workload, "M")) % IntParam(variant, "ipt") == 0;
  };
  const v1::Search search = Tune(std::string(kThreeShapes) + "constraints = ['M % ipt == 0']");
  EXPECT_THAT(Table(search), ElementsAre("ipt_3", "ipt_4", "ipt_4"));
  EXPECT_THAT(At({{"M", 60}, {"N", 2}}, true).warnings(), Contains(HasSubstr("constraints")));
}

TEST_F(Shapes, AGuardGetsNoWinnerOfItsOwn) {
  const v1::Search search = Tune(std::string(kThreeShapes) + "guards = ['M']");
  ASSERT_THAT(Table(search), ElementsAre("ipt_3", "ipt_4"));
  EXPECT_EQ(search.shapes(1).result().speedups_size(), 2);
}

TEST_F(Shapes, AJobOnOneLeavesTheOthersWinners) {
  Tune(kThreeShapes);
  gains_[{64, 4}] = 0.9;
  v1::JobSpec one = job_;
  v1::Axis& axis = *one.add_axes();
  axis.set_name("M");
  axis.add_values()->set_number_value(64);
  EXPECT_THAT(Table(Finish(one)), ElementsAre(kBase));
  EXPECT_THAT(Table(At({})), ElementsAre("ipt_3", kBase, "ipt_4"));
}

TEST_F(Shapes, VerifyingMeasuresEachOnesWinner) {
  Tune(kThreeShapes);
  gains_[{64, 4}] = 0.9;
  job_.mutable_verify();
  std::vector<std::string> found;
  const v1::Search search = Finish(job_);
  for (const v1::Verified& verified : search.verified())
    found.push_back(PlaceOf(verified).Name() + (verified.holds() ? " holds" : " fails"));
  EXPECT_THAT(found, ElementsAre("M=12 N=1 holds", "M=64 N=2 fails", "M=128 N=2 holds"));
}

class Audits : public Fleet {
 protected:
  // All variants gain a fifth, except where `loses` holds.
  v1::Search Tune(const std::function<bool(const Workload&)>& loses, uint32_t revision = 1) {
    FakeDevice& gpu = NewGpu();
    gpu.spec_revision = revision;
    gpu.base_seconds = 50e-6;
    gpu.speedup = [](auto&, auto) { return 1.0; };
    gpu.by_workload = [loses](auto&, const Workload& workload) {
      return loses(workload) ? 0.9 : 1.2;
    };
    Attach(gpu);
    v1::JobSpec spec = Spec();
    spec.clear_sizes();
    for (const uint64_t size : {1 << 16, 1 << 20, 1 << 24}) spec.add_sizes(size);
    spec.set_seed(1);
    return Finish(spec);
  }

  std::string WinnerAt(uint64_t size) { return Best(size).answer().result().variant(); }
};

TEST_F(Audits, ALossBetweenTheMeasuredSizesIsCutOut) {
  const v1::Search search =
      Tune([](const Workload& w) { return Elements(w) > 2'200'000 && Elements(w) < 2'800'000; });
  EXPECT_EQ(search.winner().variant(), kBase);
  EXPECT_THAT(search.notes(), Contains(HasSubstr("the audit has cut back")));
  for (const uint64_t size : {2'200'001, 2'500'000, 2'799'999})
    EXPECT_EQ(WinnerAt(size), kBase) << size;
  for (const uint64_t size : {1 << 16, 1'500'000, 5'000'000, 1 << 24})
    EXPECT_NE(WinnerAt(size), kBase) << size;
}

TEST_F(Audits, ALossOnAWarmCacheOrOffAlignmentTakesTheSizeAway) {
  Tune([](const Workload& w) {
    return w.fields().contains(Elements(w) < 1 << 18 ? kWarm : kMisaligned) &&
           (Elements(w) < 1 << 18 || Elements(w) > 1 << 22);
  });
  EXPECT_EQ(WinnerAt(1 << 16), kBase);
  EXPECT_NE(WinnerAt(1 << 20), kBase);
  EXPECT_EQ(WinnerAt(1 << 24), kBase);
}

TEST_F(Audits, ASoundWinnerKeepsAllSizes) {
  const v1::Search search = Tune([](const Workload&) { return false; });
  EXPECT_NE(search.winner().variant(), kBase);
  EXPECT_EQ(search.bands_size(), 1);
  EXPECT_THAT(search.warnings(), testing::IsEmpty());
}

TEST_F(Audits, AnOldWorkersProofSaysWhatItLacks) {
  const v1::Search search = Tune([](const Workload& w) { return w.fields().contains(kWarm); }, 0);
  EXPECT_THAT(search.warnings(), Contains(HasSubstr("neither warm nor misaligned")));
}

}  // namespace
}  // namespace warpsweep
