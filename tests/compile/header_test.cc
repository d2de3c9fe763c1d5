// nvcc compiles exported headers, beside the device source that NVRTC measures with. Static
// assertions hold each exported selector to the measured one. No GPU is needed.

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "core/error.h"
#include "core/results/result.h"
#include "formats/winners/cub_header.h"
#include "os/process.h"
#include "spec/binary/cubin.h"
#include "tests/support/compiling.h"
#include "tests/support/scratch.h"
#include "tests/support/variants.h"
#include "worker/gpu/compile/toolkit.h"
#include "worker/gpu/family_build.h"

namespace warpsweep {
namespace {

constexpr const char* kLookahead = "wrps_2.lbi_2.ipt_16.lbs_2.bis_-1";

class ExportedHeader : public testing::Test {
 protected:
  // On sm_90 the unusual variant wins overall and at small sizes, and `large` from 2^24 up. On
  // sm_100 `large` wins alone. `name` is the problem's namespace.
  void Add(const v1::Problem& problem, const std::string& name, const std::string& large) {
    const Family& family = GetFamily(problem.kernel());
    const auto result = [](const v1::Variant& variant) { return MakeResult(variant, {}, {}); };
    v1::Answer answer;
    *answer.mutable_problem() = problem;
    v1::Gpu& gpu = *answer.mutable_environment()->mutable_gpu();
    gpu.set_model("A card\n#error its name is text \\");
    gpu.set_arch("sm_90");
    *answer.mutable_result() = result(UnusualVariant(problem));
    for (const auto& [low, high, variant] : {std::tuple(1 << 16, 1 << 20, UnusualVariant(problem)),
                                             {1 << 24, 1 << 28, Named(problem, large)}}) {
      v1::Band& band = *answer.add_bands();
      band.set_min_elements(low);
      band.set_max_elements(high);
      *band.mutable_result() = result(variant);
    }
    answers_.push_back(answer);
    gpu.set_arch("sm_100");
    answer.clear_bands();
    *answer.mutable_result() = result(Named(problem, large));
    answers_.push_back(answer);

    v1::Variant base;
    base.set_name(kBase);
    // Each problem's generated source gets a namespace of its own. A user's type is declared apart.
    v1::Problem without_source = problem;
    without_source.clear_source();
    const std::string scope = "warpsweep::of_" + name;
    checks_ += "\n" + absl::StrReplaceAll(family.SourceOf(without_source).text,
                                          {{"namespace warpsweep {", "namespace " + scope + " {"}});
    const auto measured = [&](const v1::Variant& variant) {
      const std::string selector = family.Resolve(problem, variant).value_or(Policy()).selector;
      return scope + selector.substr(selector.find("::"));
    };
    checks_ +=
        fmt::format(R"(
      namespace check_{0} {{
      using namespace tuned::{0};
      using Usual = {1};
      using Large = {2};
      using Base = {3};
      static_assert(selector<>{{}}(k90) == Usual{{}}(k90) && selector<>{{}}(k90) != Base{{}}(k90));
      static_assert(selector<>{{}}(k100) == Large{{}}(k100));
      static_assert(choice<choose(k90, 1 << 20)>{{}}(k90) == Usual{{}}(k90));
      static_assert(choice<choose(k90, (1 << 20) + 1)>{{}}(k90) == Base{{}}(k90));
      static_assert(choice<choose(k90, 100)>{{}}(k90) == Base{{}}(k90));
      static_assert(choice<choose(k90, 1 << 24)>{{}}(k90) == Large{{}}(k90));
      static_assert(choice<choose(k90, 1 << 30)>{{}}(k90) == {4}{{}}(k90));
      static_assert(choice<choose(k100, 100)>{{}}(k100) == Large{{}}(k100));
      static_assert(selector<>{{}}(k80) == Base{{}}(k80) && choice<1>{{}}(k120) == Base{{}}(k120));
      static_assert(choose(k80, 1 << 24) == -1);
      }})",
                    name, measured(UnusualVariant(problem)), measured(Named(problem, large)),
                    measured(base), problem.kernel() == "reduce-deterministic" ? "Base" : "Large");
  }

  // nvcc's messages, and a note if it failed. `calls` are statements.
  std::string Compile(const std::string& calls, const std::string& before = "",
                      const std::vector<std::string>& flags = {"-arch=compute_90", "-c"}) {
    scratch_.Write("tuned.cuh", FormatCubHeader(answers_, "tuned"));
    // The header comes first, since it must stand alone.
    const std::string program = scratch_.Write(
        "program.cu",
        fmt::format("{}\n#include \"tuned.cuh\"\n"
                    "constexpr cuda::compute_capability k80{{8, 0}}, k90{{9, 0}}, k100{{10, 0}}, "
                    "k120{{12, 0}};\n"
                    "{}\ncudaError_t Use(cuda::stream_ref stream) {{ {} }}\n",
                    before, checks_, calls));
    std::vector<std::string> command{WARPSWEEP_NVCC,
                                     "-std=c++17",
                                     "--Werror=all-warnings",
                                     "-Xcompiler=-Wall,-Wextra",
                                     "-I" + FindToolkit().cccl.string(),
                                     std::string("-I") + WARPSWEEP_SOURCE_DIR,
                                     program,
                                     "-o",
                                     scratch_.Path("program")};
    command.insert(command.end(), flags.begin(), flags.end());
    Process nvcc({.command = command, .errors = scratch_.Path("log")});
    const bool built = nvcc.Wait(500) == 0;
    return scratch_.Read("log") + (built ? "" : "nvcc failed");
  }

  // That each kernel which is timed for the last problem is, bit for bit, one that nvcc made of
  // `calls`.
  void ExpectMeasuredCode(const std::string& calls) {
    ASSERT_EQ(Compile(calls, "", {"-arch=sm_90", "-cubin", "-DNDEBUG"}), "");
    const std::string theirs = scratch_.Read("program");
    std::set<std::string> built;
    for (const std::string& name : Split(theirs, '\0')) {
      if (name.starts_with(".text."))
        built.insert(HashMachineCode(ElfFile(theirs), {name.substr(6)}, false));
    }
    v1::Variant base;
    base.set_name(kBase);
    CompilePool pool({WorkerProgram(), scratch_.Path("cache"), 1});
    const v1::Problem& problem = answers_.back().problem();
    for (const Program& program : BuildPrograms(
             pool, problem, 90,
             {base, UnusualVariant(problem), VariantOf(answers_.back().result())}, true)) {
      link::Launchable launchable;
      ASSERT_TRUE(launchable.ParseFromString(program.handle));
      ASSERT_FALSE(program.failure.has_value()) << program.failure.value_or(v1::Failure()).log();
      const std::string ours = ReadBytes(launchable.kernel().binary_path()).value_or("");
      for (const std::string& name : launchable.kernel().lowered()) {
        const std::string hash = HashMachineCode(ElfFile(ours), {name}, false);
        EXPECT_TRUE(hash.empty() || built.contains(hash)) << program.variant.name() << " " << name;
      }
    }
  }

  void AddSizes(const std::string& kernel, const std::string& name, const std::string& large) {
    for (const std::string type : {"i8", "f32", "u64"})
      Add(ParseProblem(fmt::format("{} type={}", kernel, type)), fmt::format("{}_{}", name, type),
          large);
  }

  Scratch scratch_;
  std::vector<v1::Answer> answers_;
  std::string checks_;
};

TEST_F(ExportedHeader, Reduce) {
  AddSizes("reduce", "reduce", "ipt_23.tpb_1024.ipv_2");
  Add(ParseProblem("reduce type=bf16 op=max offset=8"), "reduce_bf16_o8_max",
      "ipt_8.tpb_128.ipv_2");
  EXPECT_EQ(Compile("if (auto e = tuned::reduce_i8::run(nullptr, nullptr, 5)) return e;"
                    "return tuned::reduce_bf16_o8_max::run(nullptr, nullptr, 5, stream);"),
            "");
}

TEST_F(ExportedHeader, ScanKeepsCubsGuardsOnLookahead) {
  AddSizes("scan", "scan", kLookahead);
  const v1::Problem own = OwnTypeProblem("scan");
  const std::string name = "scan_custom_" + own.options().at("source").substr(0, 8);
  Add(own, name, kLookahead);
  Add(ParseProblem("scan inclusive=true"), "scan_i32_inclusive", kLookahead);
  checks_ += R"(
    using Counting = cuda::constant_iterator<float>;
    static_assert(tuned::scan_f32::choice<1>{}(k90).algorithm == cub::ScanAlgorithm::lookahead);
    static_assert(tuned::scan_f32::choice<1, Counting>{}(k90).algorithm == cub::ScanAlgorithm::lookback);
    static_assert(!tuned::scan_f32::can_look_ahead<float*, float*>(k120, {2, 15, 2}) || CUDART_VERSION >= 13040);)";
  EXPECT_EQ(Compile(fmt::format(
                        "if (auto e = tuned::{}::run(nullptr, nullptr, 5, Item{{1, 0}})) return e;",
                        name) +
                        "return tuned::scan_i32_inclusive::run(nullptr, nullptr, 5, stream);",
                    "#include <cuda/iterator>\n" + own.source()),
            "");
}

TEST_F(ExportedHeader, DeterministicReduce) {
  Add(ParseProblem("reduce-deterministic"), "reduce_deterministic_f32", "ipt_3.tpb_1024");
  Add(ParseProblem("reduce-deterministic type=f64"), "reduce_deterministic_f64", "ipt_3.tpb_992");
  EXPECT_EQ(Compile("return tuned::reduce_deterministic_f64::run(nullptr, nullptr, 5, stream);"),
            "");
}

TEST_F(ExportedHeader, RadixSort) {
  AddSizes("radix-sort", "radix_sort", "ipt_19.tpb_384");
  Add(ParseProblem("radix-sort value=f64 order=descending"), "radix_sort_u32_f64_descending",
      "ipt_8.tpb_256");
  EXPECT_EQ(Compile("return tuned::radix_sort_u32_f64_descending::run(nullptr, nullptr, nullptr, "
                    "nullptr, 5, stream);"),
            "");
}

TEST_F(ExportedHeader, TopK) {
  AddSizes("topk", "topk", "ipt_8.tpb_1024.ld_2");
  Add(ParseProblem("topk value=i32 op=min"), "topk_f32_i32_min", "ipt_8.tpb_256.ld_0");
  EXPECT_EQ(
      Compile(
          "if (auto e = tuned::topk_u64::run(nullptr, nullptr, 5, 2)) return e;"
          "return tuned::topk_f32_i32_min::run(nullptr, nullptr, nullptr, nullptr, 5, 2, stream);"),
      "");
}

struct Case {
  const char* problem;
  const char* name;
  const char* large;
  const char* more_arguments = "";

  friend void PrintTo(const Case& each, std::ostream* out) { *out << each.name; }
};

// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest adds parameters to a fixture so.
class MeasuredCode : public ExportedHeader, public testing::WithParamInterface<Case> {};

TEST_P(MeasuredCode, IsWhatNvccMakesOfTheHeader) {
  const auto [words, name, large, more] = GetParam();
  Add(ParseProblem(words), name, large);
  ExpectMeasuredCode(
      fmt::format("return tuned::{}::run(nullptr, nullptr, 5, {}stream);", name, more));
}

INSTANTIATE_TEST_SUITE_P(Family, MeasuredCode,
                         testing::Values(Case{"reduce type=f32", "reduce_f32",
                                              "ipt_8.tpb_128.ipv_2"},
                                         Case{"scan", "scan_i32", kLookahead},
                                         Case{"reduce-deterministic type=f64",
                                              "reduce_deterministic_f64", "ipt_3.tpb_128"},
                                         Case{"radix-sort", "radix_sort_u32", "ipt_19.tpb_384"},
                                         Case{"topk", "topk_f32", "ipt_8.tpb_256.ld_0", "2, "}),
                         testing::PrintToStringParamName());

TEST_F(ExportedHeader, AnotherVersionOfCubGetsAClearError) {
  Add(ParseProblem("reduce"), "reduce_i32", "ipt_8.tpb_128.ipv_2");
  EXPECT_THAT(
      Compile("", "#include <cub/version.cuh>\n#undef CUB_VERSION\n#define CUB_VERSION 300600"),
      testing::HasSubstr("need CUB 3.5"));
}

}  // namespace
}  // namespace warpsweep
