// Builds every declared family with the real compilers, and follows CUB's host code as far as its
// launches. No GPU is needed.

#include "tests/support/declared.h"

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include <regex>

#include "core/results/result.h"
#include "formats/winners/cub_header.h"
#include "kernels/shared/code.h"
#include "kernels/shared/device/shared.h"
#include "os/shared_library.h"
#include "search/choose/surroundings.h"
#include "tests/support/compiling.h"
#include "tests/support/scratch.h"
#include "tests/support/variants.h"
#include "worker/gpu/family_build.h"

namespace warpsweep {
namespace {

constexpr uint64_t kTunedSize = 1 << 24;
constexpr uint64_t kOtherSize = 1 << 22;
constexpr uintptr_t kSomeStream = 4660;

// Most of a compile goes to CCCL's headers, so the families share this many.
constexpr size_t kCompiles = 4;

// Holds a family's usual problem, and a variant whose block size is not the default's.
struct Subject {
  const Family* family;
  v1::Problem problem;
  int usual_threads = 0;
  v1::Variant variant;

  std::string scope() const { return family->folder() + "_code"; }
};

v1::Answer AnswerOf(const Subject& subject) {
  v1::Answer answer;
  *answer.mutable_problem() = subject.problem;
  answer.mutable_environment()->mutable_gpu()->set_arch("sm_90");
  answer.mutable_result()->set_variant(kBase);
  *answer.mutable_result()->add_speedups()->mutable_workload() =
      WorkloadOf(*subject.family, kTunedSize);
  v1::Band& band = *answer.add_bands();
  band.set_min_elements(kTunedSize);
  band.set_max_elements(kTunedSize);
  band.mutable_result()->set_variant(subject.variant.name());
  return answer;
}

// Adds the family's code in a namespace of its own.
void AddScoped(const Subject& subject, Source& source) {
  Source own = subject.family->SourceOf(subject.problem);
  source.headers.merge(own.headers);
  source.text += absl::StrReplaceAll(
      own.text, {{"warpsweep::declared {", "warpsweep::declared::" + subject.scope() + " {"}});
  source.text +=
      fmt::format("namespace warpsweep::declared {{ using namespace {}; }}\n", subject.scope());
}

Symbols UnitOf(const Subject& subject, const v1::Variant& variant) {
  return {fmt::format("#define Algorithm {}::Algorithm\n{}\n#undef Algorithm", subject.scope(),
                      subject.family->Resolve(subject.problem, variant)->search_selector)};
}

// Returns a unit that calls the header's `run` with the harness's buffers and arguments.
Symbols CallOfRun(const Subject& subject) {
  const std::string header = FormatCubHeader({AnswerOf(subject)}, "exported");
  std::smatch name;
  std::regex_search(header, name, std::regex(R"(namespace (\w+) \{\n\nusing)"));
  const declared::Declaration& declaration = subject.family->Of(subject.problem);
  std::string arguments;
  for (const declared::Buffer& buffer : declaration.buffers) {
    if (buffer.passed) arguments += "d." + buffer.name + ", ";
  }
  arguments += "d.count, ";
  for (const declared::Argument& argument : declaration.arguments)
    arguments += argument.value + ", ";
  if (!subject.family->ShapeAxes().empty()) arguments += "0, ";
  return {fmt::format(
      "namespace warpsweep::declared::{} {{ extern \"C\" __attribute__((visibility(\"default\"))) "
      "int WARPSWEEP_UNIT(Invocation* call) {{ const Data& d = *static_cast<const "
      "Data*>(call->data); "
      "return exported::{}::run({}EnvironmentOf(call)); }} }}",
      subject.scope(), name[1].str(), arguments)};
}

void AddLaunchLog(Source& source) {
  const std::string log = ReadBytes(WARPSWEEP_SOURCE_DIR "/tests/compile/launch_log.cuh").value();
  source.text += log;
  const std::regex wrapped(R"(__wrap_(\w+))");
  for (auto found = std::sregex_iterator(log.begin(), log.end(), wrapped);
       found != std::sregex_iterator(); ++found)
    source.options.push_back("--linker-options=--wrap=" + (*found)[1].str());
}

std::string LaunchesOf(const link::Kernel& kernel, const Family& family, const v1::Problem& problem,
                       uint64_t size) {
  const declared::Declaration& declaration = family.Of(problem);
  void* const nowhere = std::bit_cast<void*>(uintptr_t{1} << 40);
  const std::vector<uint64_t> data = DataOf(declaration, WorkloadOf(family, size),
                                            std::vector(declaration.buffers.size(), nowhere));
  const SharedLibrary library(kernel.binary_path());
  const auto entry = library.Find<int(declared::Invocation*)>(kernel.lowered(0).c_str());
  const auto take_launches = library.Find<const char*()>("take_launches");
  declared::Invocation call{data.data(), std::bit_cast<void*>(kSomeStream), nowhere, 0, 0};
  int error = entry(&call);
  if (call.wanted_bytes > 0) {
    EXPECT_STREQ(take_launches(), "");
    call.storage_bytes = call.wanted_bytes;
    error = entry(&call);
  }
  EXPECT_EQ(error, 0);
  return fmt::format("{}storage {}", take_launches(), call.wanted_bytes);
}

class DeclaredFamilyGroup : public testing::TestWithParam<size_t> {
 protected:
  Subject Survey(const Family& family) {
    SCOPED_TRACE(family.folder());
    EXPECT_NE(BuildSupport(pool_, UnusualProblem(family), 75).code_sha256(), "");
    Subject subject{&family, family.Normalize({})};
    const google::protobuf::Struct usual = DefaultValues(pool_, subject.problem, 90);
    subject.usual_threads = static_cast<int>(usual.fields().at("tpb").number_value());
    // The search must be able to start from about the default's own values.
    const Domain domain = DomainOf(family, subject.problem);
    const Point start = NearestPoint(domain.space(), usual);
    EXPECT_EQ(IntParam(domain.space().ToVariant(start), "tpb"), subject.usual_threads);
    EXPECT_GE(Surroundings(domain, start).size(), 3);
    Random random(1);
    do {
      subject.variant = RandomVariant(domain, random);
    } while (IntParam(subject.variant, "tpb") == subject.usual_threads);
    return subject;
  }

  Scratch scratch_;
  CompilePool pool_{{WorkerProgram(), scratch_.Path("cache"), 1}};
};

TEST_P(DeclaredFamilyGroup, LaunchesAsItsExportedHeaderDoes) {
  v1::Variant base;
  base.set_name(kBase);
  std::vector<Subject> subjects;
  std::vector<v1::Answer> answers;
  std::vector<Symbols> units;
  Source source{.by_nvcc = true, .library = true};
  for (size_t f = GetParam(); f < LibraryFamilies().size(); f += kCompiles) {
    const Subject& subject = subjects.emplace_back(Survey(*LibraryFamilies()[f]));
    answers.push_back(AnswerOf(subject));
    AddScoped(subject, source);
    units.insert(units.end(),
                 {UnitOf(subject, base), UnitOf(subject, subject.variant), CallOfRun(subject)});
  }
  source.text += FormatCubHeader(answers, "exported");
  AddLaunchLog(source);
  const std::vector<Compiled> compiled = pool_.Compile(source, 90, units);
  for (const Compiled& unit : compiled) ASSERT_FALSE(unit.failure) << unit.failure->log();

  enum Unit : uint8_t { kDefault, kVariant, kHeader, kUnits };
  for (size_t s = 0; s < subjects.size(); ++s) {
    const Subject& subject = subjects[s];
    SCOPED_TRACE(subject.family->folder() + " " + subject.variant.name());
    const auto launches = [&](Unit unit, uint64_t size) {
      return LaunchesOf(compiled[kUnits * s + unit].kernel, *subject.family, subject.problem, size);
    };
    const auto with_block = [](int threads) {
      return testing::ContainsRegex(
          fmt::format("block {} shared [0-9]+ stream {}\n", threads, kSomeStream));
    };
    EXPECT_THAT(launches(kDefault, kTunedSize), with_block(subject.usual_threads));
    EXPECT_THAT(launches(kVariant, kTunedSize), with_block(IntParam(subject.variant, "tpb")));
    EXPECT_EQ(launches(kHeader, kTunedSize), launches(kVariant, kTunedSize));
    EXPECT_EQ(launches(kHeader, kOtherSize), launches(kDefault, kOtherSize));
  }
}

INSTANTIATE_TEST_SUITE_P(, DeclaredFamilyGroup, testing::Range(size_t{0}, kCompiles));

}  // namespace
}  // namespace warpsweep
