// Every family under the real NVRTC. No GPU is needed.

#include <gmock/gmock.h>

#include "core/error.h"
#include "os/paths.h"
#include "spec/binary/cubin.h"
#include "tests/support/compiling.h"
#include "tests/support/scratch.h"
#include "tests/support/variants.h"
#include "worker/gpu/family_build.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;

class Nvrtc : public testing::TestWithParam<int> {
 protected:
  // The compiler's log, if the variant fails.
  std::string Build(const v1::Problem& problem, const v1::Variant& variant, int arch = 90) {
    const Program program = BuildPrograms(pool_, problem, arch, {variant}, false).front();
    EXPECT_TRUE(program.failure || !program.behaviour.empty());
    return program.failure ? program.failure->reason() + program.failure->log() : "";
  }

  Scratch scratch_;
  CompilePool pool_{{WorkerProgram(), scratch_.Path("cache"), 1}};
};

TEST_P(Nvrtc, CompilesANonDefaultVariantOfEveryFamilyThatItBuilds) {
  for (const Family* family : Families()) {
    if (!family->info().quick) continue;
    const v1::Problem problem = family->Normalize({});
    EXPECT_EQ(Build(problem, UnusualVariant(problem), GetParam()), "") << problem.kernel();
  }
}

INSTANTIATE_TEST_SUITE_P(Arch, Nvrtc, testing::Values(80, 89, 90, 100, 120),
                         testing::PrintToStringParamName());

TEST_F(Nvrtc, CompilesOtherTypesAndOperatorsWithTheirReferences) {
  v1::Variant base;
  base.set_name(kBase);
  for (const v1::Problem& problem :
       {ParseProblem("reduce type=bf16 op=min"), ParseProblem("scan type=f16 inclusive=1"),
        OwnTypeProblem("scan"), OwnTypeProblem("reduce offset=8"),
        ParseProblem("reduce-deterministic type=f64"),
        ParseProblem("radix-sort type=f16 value=i64 order=descending"),
        ParseProblem("topk type=i8 value=u32 offset=8 op=min")}) {
    SCOPED_TRACE(ProblemName(problem));
    EXPECT_EQ(Build(problem, base, 80), "");
    EXPECT_NE(BuildSupport(pool_, problem, 80).code_sha256(), "");
  }
}

// The family replaces some vector widths with 1, which must not change CUB's machine code.
TEST_F(Nvrtc, ReduceMergesExactlyTheVectorWidthsThatChangeNoCode) {
  for (const v1::Problem& problem :
       {MakeProblem("reduce", "f32"), MakeProblem("reduce", "f64"), OwnTypeProblem("reduce")}) {
    const Family& family = GetFamily(problem);
    for (const char* tile : {"ipt_7.tpb_128", "ipt_10.tpb_128", "ipt_16.tpb_128"}) {
      const auto selector = [&](const char* width) {
        return family.Resolve(problem, Named(problem, tile + std::string(width)))
            .value_or(Policy{})
            .selector;
      };
      const std::string plain = selector(".ipv_0");
      // The widths of the two passes follow the tile's items and threads.
      std::vector<std::string> arguments = Split(plain, ',');
      arguments.at(2) = arguments.at(3) = "4";
      const std::vector<Compiled> units = pool_.Compile(
          family.SourceOf(problem), 90,
          {family.KernelSymbols(problem, plain), family.KernelSymbols(problem, Join(arguments))});
      const auto code = [](const Compiled& unit) {
        const std::string cubin = ReadBytes(unit.kernel.binary_path()).value_or("");
        return HashMachineCode(ElfFile(cubin), {unit.kernel.lowered(1), unit.kernel.lowered(2)},
                               false);
      };
      EXPECT_EQ(selector(".ipv_2") == plain, code(units[0]) == code(units[1]))
          << ProblemName(problem) << " " << tile;
    }
  }
}

TEST_F(Nvrtc, AFaultInAUsersSourceIsShownAtItsLine) {
  const std::string source = OwnTypeProblem("scan").source();
  const v1::Problem wrong_size = ParseProblem("scan bytes=4", source);
  EXPECT_THAT(Build(wrong_size, UnusualVariant(wrong_size)),
              HasSubstr("--set bytes must be sizeof(Item)"));
  const v1::Problem misspelt = ParseProblem("scan bytes=8", "\n\nflaot x;\n" + source);
  EXPECT_THAT(Build(misspelt, UnusualVariant(misspelt)), HasSubstr("source(3): error"));
}

TEST_F(Nvrtc, WhatIsLegalAtTheEdgeOfSharedMemoryCompiles) {
  for (const auto& [words, fixed] :
       std::vector<std::pair<std::string, std::string>>{{"reduce-deterministic type=f64", "ipt_3"},
                                                        {"radix-sort type=u64", "ipt_48"},
                                                        {"radix-sort offset=8", "ipt_7.rank_1"},
                                                        {"radix-sort", "ipt_7.rank_2"},
                                                        {"topk", "ipt_16.ld_1"},
                                                        {"topk type=i8 offset=8", "ipt_23.ld_1"}}) {
    const v1::Problem problem = ParseProblem(words);
    std::optional<v1::Variant> largest;
    for (int threads = 1024; !largest; threads -= 32) {
      try {
        largest = Named(problem, fmt::format("{}.tpb_{}", fixed, threads));
      } catch (const Error& error) {
        ASSERT_THAT(error.what(), HasSubstr("overflows shared memory"));
      }
    }
    EXPECT_EQ(Build(problem, *largest), "") << words << " " << largest->name();
  }
}

}  // namespace
}  // namespace warpsweep
