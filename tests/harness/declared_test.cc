// Runs the declared families' harness and references on the CPU, with a sequential solution in
// place of CUB.

#include "tests/support/declared.h"

#include <gmock/gmock.h>

#include <cstring>

#include "kernels/shared/code.h"
#include "kernels/shared/device/shared.h"
#include "kernels/shared/harness/harness.h"
#include "os/paths.h"
#include "os/process.h"
#include "os/shared_library.h"
#include "tests/harness/host_cuda.h"
#include "tests/support/variants.h"

namespace warpsweep {
namespace {

using declared::Invocation;
using testing::HasSubstr;

constexpr const char* kHostProgram = R"(
#include <cstring>
#define __device__
#define __host__
#define __global__
constexpr struct {{ unsigned x; }} blockIdx{{0}}, threadIdx{{0}}, blockDim{{1}}, gridDim{{1}};
template <class T> void atomicAdd(T* to, T value) {{ *to += value; }}
template <class T> void atomicMax(T* to, T value) {{ if (value > *to) *to = value; }}
{}
using namespace warpsweep;
using namespace warpsweep::declared;
#include "kernels/{}/plain.h"
extern "C" {{
void (*afterwards)(Invocation*);
void fill(void** arguments) {{ Fill(*static_cast<Data*>(arguments[0])); }}
void inspect(void** arguments) {{
  Inspect(*static_cast<Data*>(arguments[0]), *static_cast<Findings**>(arguments[1]),
          *static_cast<Count*>(arguments[2]));
}}
int solve(Invocation* call) {{
  call->wanted_bytes = 100;
  if (call->storage_bytes < 100) return 2;
  Solve(*static_cast<const Data*>(call->data));
  afterwards(call);
  return 0;
}}
}}
)";

// Holds one problem's harness, and its sequential solution as a variant.
class OnTheHost {
 public:
  OnTheHost(const Family& family, const v1::Problem& problem) : declaration_(family.Of(problem)) {
    const std::string path = folder_.path() / "host.so";
    ReplaceFile(
        folder_.path() / "host.cc",
        fmt::format(kHostProgram, ReferenceCode(declaration_, family.folder()), family.folder()));
    Process compiler(
        {.command = {WARPSWEEP_CXX, "-std=c++20", "-O1", "-shared", "-fPIC", "-fno-gnu-unique",
                     "-I", WARPSWEEP_SOURCE_DIR, folder_.path() / "host.cc", "-o", path}});
    if (compiler.Wait(300) != 0) throw Failed("the reference does not compile for the host");
    *SharedLibrary(path).Find<void (*)(Invocation*)>("afterwards") = [](Invocation* call) {
      if (fault) fault(*call);
    };
    library_.emplace(path);
    harness = declared::MakeHarness(family, problem, {*library_, {"fill", "inspect"}}, nullptr);
    solution = harness->Load({path, {"solve"}});
  }

  ~OnTheHost() { fault = nullptr; }

  const declared::Declaration& declaration() const { return declaration_; }

  std::span<uint8_t> BytesOf(const Invocation& call, size_t buffer) const {
    const auto* words = static_cast<const uint64_t*>(call.data) + AddressWord(declaration_, buffer);
    return {std::bit_cast<uint8_t*>(words[0]),
            words[1] * ItemBytes(declaration_, declaration_.buffers[buffer])};
  }

  std::string Check(const Workload& workload) const {
    harness->Prepare({workload});
    return solution->Check(workload);
  }

  static inline std::function<void(const Invocation&)> fault;  // It follows each solution.

 private:
  const declared::Declaration& declaration_;
  TempFolder folder_;
  std::optional<gpu::Library> library_;

 public:
  std::unique_ptr<Harness> harness;
  std::unique_ptr<Loaded> solution;
};

// Flips a random bit among the bytes that the solution has written.
void FlipABit(std::span<uint8_t> bytes, Random& random) {
  while (true) {
    uint8_t& byte = bytes[random.Below(bytes.size())];
    if (byte == declared::kPoison) continue;
    // A float's sign is left alone, since the two zeros are equal.
    byte ^= 1U << random.Below(7);
    return;
  }
}

class EveryReference : public testing::TestWithParam<const Family*> {};

TEST_P(EveryReference, PassesASequentialSolutionAndFailsEveryPlantedFault) {
  const Family& family = *GetParam();
  Random random(1);
  for (const v1::Problem& problem : {family.Normalize({}), UnusualProblem(family)}) {
    SCOPED_TRACE(ProblemName(problem));
    const OnTheHost host(family, problem);
    for (const Workload& small : family.SmallWorkloads()) {
      for (const uint64_t size : {1, 2, 33, 20'011})
        EXPECT_EQ(host.Check(WithSize(small, size)), "");
    }
    const Workload workload = WorkloadOf(family, 5003);
    EXPECT_EQ(host.Check(WithCondition(workload, kMisaligned)), "");
    for (const std::string& condition : family.info().conditions)
      EXPECT_EQ(host.Check(WithCondition(workload, condition)), "");
    for (size_t b = 0; b < host.declaration().buffers.size(); ++b) {
      if (!host.declaration().buffers[b].output()) continue;
      SCOPED_TRACE(host.declaration().buffers[b].name);
      OnTheHost::fault = [&](const Invocation& call) { FlipABit(host.BytesOf(call, b), random); };
      for (int trial = 0; trial < 40; ++trial) EXPECT_NE(host.Check(workload), "");
      OnTheHost::fault = [&](const Invocation& call) {
        std::ranges::fill(host.BytesOf(call, b), declared::kPoison);
      };
      EXPECT_NE(host.Check(workload), "");
      OnTheHost::fault = [&](const Invocation& call) {
        *std::to_address(host.BytesOf(call, b).end()) = 0;
      };
      EXPECT_THAT(host.Check(workload), HasSubstr("it wrote outside"));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, EveryReference, testing::ValuesIn(Families()), FolderOf);

const Family& SomeSegmentedFamily() {
  const std::vector<const Family*>& families = Families();
  return **std::ranges::find_if(families,
                                [](const Family* family) { return !family->ShapeAxes().empty(); });
}

TEST(DeclaredHarness, GuardsTheStorageAndMakesInputsAgainOnlyWhenMemoryIsShort) {
  const Family& family = SomeSegmentedFamily();
  const OnTheHost host(family, family.Normalize({}));
  EXPECT_EQ(host.solution->Check(), "");
  OnTheHost::fault = [](const Invocation& call) {
    static_cast<char*>(call.storage)[call.storage_bytes] = 0;
  };
  EXPECT_THAT(host.solution->Check(), HasSubstr("outside its temporary storage"));
  OnTheHost::fault = nullptr;

  std::vector<Workload> workloads;
  for (uint64_t i = 0; i < 6; ++i) workloads.push_back(WorkloadOf(family, 2'000'000 + i));
  const auto launches_of_second_round = [&] {
    host.harness->Prepare(workloads);
    for (int round = 0; round < 2; ++round) {
      TheHostCuda().launches = 0;
      for (const Workload& workload : workloads) EXPECT_EQ(host.solution->Check(workload), "");
    }
    return TheHostCuda().launches;
  };
  const size_t usual = TheHostCuda().capacity;
  TheHostCuda().capacity = host.harness->BytesNeeded(workloads) + (9 << 20);
  EXPECT_EQ(launches_of_second_round(), 2 * workloads.size());
  TheHostCuda().capacity = usual;
  EXPECT_EQ(launches_of_second_round(), workloads.size());
}

TEST(DeclaredHarness, SegmentsHaveTheLengthsThatTheirAxesSay) {
  constexpr int kMean = 64;
  constexpr int kItems = 3 << 17;
  const Family& family = SomeSegmentedFamily();
  const OnTheHost host(family, family.Normalize({}));
  const auto& buffers = host.declaration().buffers;
  const size_t offsets =
      std::ranges::find(buffers, "offsets", &declared::Buffer::name) - buffers.begin();
  const auto sorted_lengths = [&](const char* mix, double spread) {
    Workload workload = WorkloadOf(family, kItems);
    (*workload.mutable_fields())["length"].set_number_value(kMean);
    (*workload.mutable_fields())["spread"].set_number_value(spread);
    (*workload.mutable_fields())["mix"].set_string_value(mix);
    std::vector<int> starts(kItems / kMean + 1);
    OnTheHost::fault = [&](const Invocation& call) {
      std::memcpy(starts.data(), host.BytesOf(call, offsets).data(), starts.size() * sizeof(int));
    };
    EXPECT_EQ(host.Check(workload), "");
    EXPECT_EQ(starts.front(), 0);
    EXPECT_EQ(starts.back(), kItems);
    std::vector<int> lengths;
    for (size_t s = 1; s < starts.size(); ++s) lengths.push_back(starts[s] - starts[s - 1]);
    std::ranges::sort(lengths);
    return lengths;
  };
  EXPECT_THAT(sorted_lengths("equal", 0), testing::Each(kMean));
  const std::vector<int> uniform = sorted_lengths("uniform", 4);
  EXPECT_EQ(uniform.front(), 0);
  EXPECT_NEAR(uniform[uniform.size() / 4], kMean * 0.5, 2);
  EXPECT_EQ(uniform.back(), 2 * kMean);
  const std::vector<int> bounded = sorted_lengths("heavy", 4);
  EXPECT_EQ(bounded.front(), 0);
  EXPECT_LT(bounded[bounded.size() / 2], kMean / 2);
  EXPECT_EQ(bounded.back(), 4 * kMean);
  const std::vector<int> unbounded = sorted_lengths("heavy", 0);
  EXPECT_GT(unbounded[unbounded.size() - 2], 16 * kMean);
  EXPECT_EQ(unbounded.back(), kItems / 32);
}

}  // namespace
}  // namespace warpsweep
