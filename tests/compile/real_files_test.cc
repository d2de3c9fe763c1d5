// Files as people write them for nvcc, with the options of their builds.

#include <set>

#include "core/results/result.h"
#include "spec/binary/cubin.h"
#include "tests/compile/own_kernels.h"

namespace warpsweep {
namespace {

using testing::Contains;
using testing::HasSubstr;

const std::string kCases = WARPSWEEP_SOURCE_DIR "/tests/cases/";
const std::string kOneVariant = "args = 'p'\ngrid = 1\nparams.n = 1\n";

class SourceCase : public OwnKernels, public testing::WithParamInterface<const char*> {};

TEST_P(SourceCase, CompilesUnchangedAndNvccProvesIt) {
  const std::string path = kCases + "sources/" + GetParam() + "/k.toml";
  for (const Program& program : BuildSpec(path)) EXPECT_EQ(Log(program), "");
  EXPECT_EQ(Log(BuildSpec(path, v1::BUILDER_NVCC).front()), "");
  EXPECT_EQ(base_.compiler, kNvcc);
}

INSTANTIATE_TEST_SUITE_P(, SourceCase,
                         testing::Values("gencode-list", "host-code", "int64-is-long",
                                         "math-macros", "missing-names", "missing-std-header",
                                         "old-standard", "options-one-string", "toolkit-header",
                                         "using-namespace-std"));

TEST_F(OwnKernels, OptionsInOneStringGiveTheCodeOfAList) {
  const std::string folder = kCases + "sources/options-one-string/";
  const auto code = [&](const std::string& path) {
    return KernelOf(BuildSpec(path)[0]).code_sha256();
  };
  EXPECT_EQ(code(folder + "k.toml"), code(folder + "as-list.toml"));
  std::filesystem::copy(folder + "k.cu", scratch_.Path(""));
  std::string plain = ReadBytes(folder + "k.toml").value();
  plain.erase(plain.find("--use_fast_math"), std::string_view("--use_fast_math").size());
  EXPECT_NE(code(folder + "k.toml"), code(scratch_.Write("k.toml", plain)));
}

TEST_F(OwnKernels, AParameterReplacesTheSourcesOwnDefine) {
  std::set<std::string> codes;
  for (const Program& program : BuildSpec(kCases + "checks/source-redefines/k.toml"))
    codes.insert(KernelOf(program).code_sha256());
  EXPECT_EQ(codes.size(), 4);
}

TEST_F(OwnKernels, AnArgumentMustSuitItsParameter) {
  EXPECT_THAT([&] { BuildSpec(kCases + "checks/int-for-float/k.toml"); },
              RefusesWith("argument 3 of k is a float (f32), but gets a scalar of type i32"));
  const std::string source = "__global__ void k(float*, int*, unsigned, double) {}";
  const std::string rest = "grid = 1\nparams.n = 1\nargs = ";
  EXPECT_EQ(Log(Build(source, rest + "['p + 4', 'u64(0)', 'i32(1)', 'f64(1)']")[0]), "");
  for (const auto& [arguments, cause] :
       {std::pair("['p', 'null', 'f32(1)', 'f64(1)']", "argument 3 of k is an integer (u32)"),
        {"['p', 'null', 'i32(1)', 'f32(1)']", "is a double (f64), but gets a scalar of type f32"},
        {"['p', 'null', 'i32(1)', 'p']", "but gets the address of p"},
        {"['p', 'null', 'i32(1)']", "takes 4 arguments, but gets 3"}}) {
    EXPECT_THAT([&] { Build(source, rest + arguments); }, RefusesWith(cause));
  }
}

TEST_F(OwnKernels, BothCompilersLayOutAStructAlike) {
  const std::string source = R"(
    struct Inner { char tag; double weights[2]; };
    struct Outer { bool on; Inner inner; float* data; int spare = 7; };
    __global__ void k(Outer outer) { *outer.data = outer.spare; })";
  const std::string rest = "grid = 1\nparams.n = 1\nargs = ";
  for (const v1::Builder builder : {v1::BUILDER_UNSPECIFIED, v1::BUILDER_NVCC}) {
    const link::Signature signature =
        KernelOf(Build(source, rest + "[{ inner.weights = [1, 2], data = 'p' }]", builder)[0])
            .signatures(0);
    EXPECT_EQ(base_.compiler, builder == v1::BUILDER_NVCC ? kNvcc : kNvrtc);
    std::set<uint64_t> offsets;
    for (const link::Slot& member : signature.members()) offsets.insert(member.offset());
    EXPECT_THAT(offsets, testing::ElementsAre(16, 24, 32));
    EXPECT_EQ(signature.parameters(0).initial().at(40), 7);
  }
  EXPECT_THAT([&] { Build(source, rest + "[{ dat = 'p' }]"); }, RefusesWith("no member \"dat\""));
  EXPECT_THAT([&] { Build(source, rest + "[{ spare = 'p' }]"); }, RefusesWith("member spare"));
}

TEST_F(OwnKernels, TemplateVariantsShareACompileAndABadOneCostsOnlyItself) {
  const auto programs = Build(R"(
    #include <algorithm>
    namespace { template <int N> __global__ void k(float* p) { static_assert(N != 3); *p = N; } })",
                              "kernel = 'k<n>'\nargs = 'p'\ngrid = 1\nparams.n = '1:5'");
  EXPECT_THAT(base_.notes, Contains(HasSubstr("nvcc builds every variant")));
  EXPECT_THAT(Log(programs[2]), HasSubstr("static assertion"));
  EXPECT_EQ(KernelOf(programs[1]).binary_path(), KernelOf(programs[4]).binary_path());
  EXPECT_NE(programs[1].behaviour, programs[4].behaviour);
  EXPECT_FALSE(KernelOf(programs[1]).host_code());
}

TEST_F(OwnKernels, TheSpecMayChooseTheCompilerOfTheProof) {
  const std::string source = "static __global__ void k(float* p) { *p = n; }";
  EXPECT_EQ(Build(source, kOneVariant + "compiler = 'nvrtc'", v1::BUILDER_NVCC)[0].compiler,
            kNvrtc);
  EXPECT_EQ(Build(source, kOneVariant + "compiler = 'nvcc'")[0].compiler, kNvcc);
  const Program both = Build(source, kOneVariant, v1::BUILDER_BOTH)[0];
  EXPECT_EQ(Log(both), "");
  EXPECT_EQ(both.compiler, kNvcc);
  ASSERT_TRUE(both.by_nvrtc);
  EXPECT_EQ(both.by_nvrtc->compiler, kNvrtc);
}

TEST_F(OwnKernels, TheProofHasTheMachineCodeOfAPlainNvccBuild) {
  // A call of the slow division makes the code depend on whether the kernel's address is taken.
  const std::string source = R"(
    extern "C" __global__ void k(float* p, float a, int count) {
      for (int i = threadIdx.x; i < count; i += 32) p[i] = p[i + 1] / a + 2.0 / p[i + 2];
    })";
  const link::Kernel kernel = KernelOf(Build(
      source, "args = ['p', 'f32(1)', 'i32(1)']\ngrid = 1\nparams.n = 1", v1::BUILDER_NVCC)[0]);
  Process nvcc({.command = {WARPSWEEP_NVCC, "-arch=sm_90", "-cubin", scratch_.Path("k.cu"), "-o",
                            scratch_.Path("k.cubin")}});
  ASSERT_EQ(nvcc.Wait(120), 0);
  const auto code = [](const std::string& cubin) {
    return HashMachineCode(ElfFile(cubin), {"k"}, false);
  };
  EXPECT_EQ(code(ReadBytes(kernel.binary_path()).value()), code(scratch_.Read("k.cubin")));
}

TEST_F(OwnKernels, NoNameOrValueReachesNvccsShell) {
  const std::string folder = "a b;$(exit 1)`exit 1`";
  std::filesystem::create_directory(scratch_.Path(folder));
  scratch_.Write(folder + "/$(exit 1).h", "constexpr int kForced = 2;\n");
  scratch_.Write(folder + "/system.h", "constexpr int kSystem = 3;\n");
  const auto programs = Build(R"cu(
    #include <system.h>
    static_assert(sizeof(TEXT) == sizeof("$(exit 1);`a`,b") && kForced + kSystem == 5);
    __global__ void k(float* p) { *p = n; })cu",
                              kOneVariant + fmt::format(R"toml(compiler = "nvcc"
    options = ["-isystem", "{0}", "-include", "{0}/$(exit 1).h", """-DTEXT='"$(exit 1);`a`,b"'""",
               "--expt-relaxed-constexpr --extended-lambda"])toml",
                                                        folder));
  EXPECT_EQ(Log(programs[0]), "");
}

TEST_F(OwnKernels, AProjectsHeaderDoesNotHideTheToolkitsOfTheSameName) {
  std::filesystem::create_directory(scratch_.Path("lib"));
  scratch_.Write("lib/mma.h", "struct OwnMma {};");
  scratch_.Write("lib/all.h", "#include \"mma.h\"\n");
  for (const std::string toolkits : {"<mma.h>", "\"mma.h\""}) {
    const std::string source = "#include " + toolkits + R"(
      #include "lib/all.h"
      __global__ void k(float* p) { *p = sizeof(OwnMma) + nvcuda::wmma::mem_row_major; })";
    EXPECT_EQ(Log(Build(source, kOneVariant)[0]), "");
  }
}

TEST_F(OwnKernels, AFamilyTargetServesItsWholeFamily) {
  scratch_.Write("k.cu",
                 "#if defined(__CUDA_ARCH__) && __CUDA_ARCH_FAMILY_SPECIFIC__ != 1000\n"
                 "#error not for the family\n#endif\n__global__ void k() {}");
  const std::string path = scratch_.Write(
      "k.toml",
      "source = 'k.cu'\nkernel = 'k'\ngrid = 1\nblock = 1\nparams.n = 1\ncheck = false\n"
      "options = '--generate-code=arch=compute_100f,code=sm_100f'");
  for (const v1::Builder builder : {v1::BUILDER_UNSPECIFIED, v1::BUILDER_NVCC})
    EXPECT_EQ(Log(BuildSpec(path, builder, 103)[0]), "");
  EXPECT_THAT([&] { BuildSpec(path); }, RefusesWith("cannot run on sm_90"));
}

TEST_F(OwnKernels, RelocatableCodeIsLinkedWithOrWithoutALauncher) {
  scratch_.Write("twice.cu", "__device__ float Twice(float x) { return n * x; }");
  scratch_.Write("k.cu", R"(
    __device__ float Twice(float x);
    __global__ void k(float* p) { *p = Twice(*p); }
    void Launch(float* p) { k<<<1, 1>>>(p); }
    void Missing();
    int main() { Missing(); })");
  const std::string common =
      "source = ['k.cu', 'twice.cu']\noptions = '-rdc=true'\nargs = 'p'\n"
      "params.n = [1, 2]\nbuffers.p = { type = 'f32', size = 1 }\n";
  for (const std::string step : {"kernel = 'k'\ngrid = 1\nblock = 1", "launcher = 'Launch'"}) {
    const auto programs = BuildSpec(scratch_.Write("k.toml", common + step));
    EXPECT_EQ(Log(programs[0]) + Log(programs[1]), "");
    EXPECT_NE(programs[0].behaviour, programs[1].behaviour);
    EXPECT_EQ(KernelOf(programs[0]).host_code(), step.starts_with("launcher"));
  }
}

TEST_F(OwnKernels, HeadersTooLargeForAMessageTravelAsBlobs) {
  std::string source;
  for (int i = 0; i < 6; ++i) {
    scratch_.Write(fmt::format("{}.h", i),
                   fmt::format("//{}\nconstexpr int k{} = n;\n", std::string(1 << 20, 'x'), i));
    source += fmt::format("#include \"{}.h\"\n", i);
  }
  const auto programs = Build(source + "__global__ void k(float* p) { *p = k5; }",
                              "args = 'p'\ngrid = 1\nparams.n = [1, 2]");
  EXPECT_EQ(ReadSpec(scratch_.Path("k.toml")).spec.blobs().size(), 6);
  EXPECT_EQ(Log(programs[0]) + Log(programs[1]), "");
  EXPECT_NE(programs[0].behaviour, programs[1].behaviour);
}

}  // namespace
}  // namespace warpsweep
