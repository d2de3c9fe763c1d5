#include "core/hash.h"
#include "tests/spec/job.h"

namespace warpsweep {
namespace {

using spec::Dimensions;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

using TomlTest = JobTest;
using T1Test = JobTest;

std::string Npy(const std::string& code, const std::string& shape, const std::string& data,
                const std::string& fortran = "False") {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", code, fortran, shape);
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST_F(TomlTest, ErrorsNameTheLineAndTheWayOut) {
  ExpectRefusal(kJob + "constrains = []",
                R"(job:7: unknown key "constrains"; did you mean "constraints"?)");
  ExpectRefusal(kJob + "\nbuffers.x = { tipe = 1 }",
                R"(job:8: unknown key "tipe"; did you mean "type"?)");
  ExpectRefusal(kJob + "params.a = '128:1024:0'", "job:7: range \"128:1024:0\" of a has step 0");
  ExpectRefusal(kJob + "params.a = 1:4", "job:7: \"params.a = 1:4\" is not valid TOML");
  ExpectRefusal(kJob + "params.a = '1-8'", "job:7: \"1-8\" is no range");
  ExpectRefusal(kJob + "shared = '8 \u2013 1'", "beyond ASCII");
  ExpectRefusal(kJob + "base.tbp = 1", "job:7: unknown parameter \"tbp\"");
  ExpectRefusal(kJob + "[scalars]\nconstraints = 'tpb > 32'",
                "job:8: \"constraints\" belongs to the top");
  ExpectRefusal(kJob + "buffers.x = { type = 'f32', size = 1, fill = 'unifrom' }",
                "mean \"uniform\"?");
  ExpectRefusal(kJob + "buffers.x = { type = 'f31', size = 1 }", "job:7: unknown type \"f31\"");
  ExpectRefusal(kJob + "options = ['--use_fast_mat']", "did you mean \"--use_fast_math\"?");
  ExpectRefusal(kJob + "check.buffers.z = {}", "job:7: unknown buffer \"z\"");
  EXPECT_THAT([&] { Read(Replaced(kJob, "k.cu", "none.cu")); },
              RefusesWith("job:1: cannot read", Error::Kind::kNotFound));
  ExpectRefusal(Replaced(kJob, "size = 8", "size = 8, fill = 0"), "no output to check");
  ExpectRefusal(Join(std::vector<std::string>(200'000, "a"), ".") + "=1", "limit of 256");
  ExpectRefusal(kJob + std::string(2 << 20, '#'), "limit of 1 MiB");
  scratch_.Write("k.cu", std::string(5 << 20, ';'));
  ExpectRefusal(kJob, "limit of 4 MiB");
}

TEST_F(TomlTest, WindowsFilesMeanTheSame) {
  const std::string plain = Read(kJob).Fingerprint();
  scratch_.Write("k.cu", "\xef\xbb\xbf__constant__ float table[4];\r\n");
  EXPECT_EQ(Read("\xef\xbb\xbf" + Join(Split(kJob, '\n'), "\r\n")).Fingerprint(), plain);
}

TEST_F(TomlTest, SizesMayBeSpeltAsPowers) {
  for (const char* size : {"'2^20'", "'2**20'", "'1<<20'", "'2 ^ 20'", "1_048_576", "['4*2^18']"}) {
    const std::string text = kJob + "buffers.x = { type = 'u8' }\nworkloads.elements = " + size;
    EXPECT_EQ(BaseProgram(text).buffers[1].count, 1 << 20) << size;
  }
  EXPECT_EQ(BaseProgram(Replaced(kJob, "size = 8", "size = '2^4 + 1'")).buffers[0].count, 17);
  ExpectRefusal(kJob + "workloads.elements = 0", "job:7: size \"0\" is out of range");
}

TEST_F(TomlTest, CommentsDeclareParametersThatTheSpecMayChange) {
  scratch_.Write("k.cu", "// %RANGE% ITEMS ipt 7:24:1\n  //%RANGE%  THREADS  tpb 1:9:1 // Why.\n");
  const Spec spec = Read(kJob);
  EXPECT_EQ(spec.space().size(), 18 * 2);
  EXPECT_THAT(spec.Compile(spec.base()).source, HasSubstr("#define ITEMS 7\n#define THREADS 64\n"));
  scratch_.Write("k.cu", "\n// %RANGE% ITEMS 7:24:1\n");
  ExpectRefusal(kJob, "k.cu:2: the comment lacks a part");
}

TEST_F(TomlTest, HeadersAreInlinedTransitivelyAndOnce) {
  std::filesystem::create_directory(scratch_.Path("inc"));
  scratch_.Write("k.cu", "#include <a.h>\n# include \"inc/b.h\"\n#include \"cuda_fp16.h\"\n");
  scratch_.Write("inc/a.h", "#include \"b.h\"\n");
  scratch_.Write("inc/b.h", "#include \"a.h\"\n");
  const std::string job = kJob + "options = ['-I', 'inc']";
  const Spec spec = Read(job);
  std::vector<std::string> headers;
  for (const auto& header : spec.headers())
    headers.push_back(header.name() + " " + Trim(header.text()));
  EXPECT_THAT(headers, ElementsAre("a.h #include \"b.h\"", "b.h #include \"a.h\"",
                                   "inc/b.h #include \"b.h\""));
  EXPECT_THAT(spec.Compile(spec.base()).options, ElementsAre("--std=c++17"));
  scratch_.Write("b.h", "");
  scratch_.Write("k.cu", "#include <a.h>\n#include \"b.h\"\n");
  EXPECT_THAT(Read(job).message().sources(0).text(), Not(HasSubstr("\"b.h\"")))
      << "another file has that name";
  EXPECT_EQ(Read(job).headers().size(), 3);
}

TEST_F(TomlTest, DataFilesTravelAsBareElements) {
  const std::string job = kJob + "buffers.x = { file = 'x.npy' }";
  scratch_.Write("x.npy", Npy(">i2", "(2, 1)", "\1\2\3\4"));
  const LoadedSpec loaded = Load(job);
  const spec::Buffer buffer = BaseProgram(job).buffers[1];
  EXPECT_EQ(buffer.fill.value().file.sha256(), Sha256("\2\1\4\3"));
  EXPECT_THAT(FileElements<int16_t>(loaded, *buffer.fill, buffer.count), ElementsAre(0x102, 0x304));
  EXPECT_THROW(FileElements<int16_t>(loaded, *buffer.fill, 3), Error);
  ExpectRefusal(Replaced(job, "file", "type = 'f32', file"), "holds i16, not f32");
  ExpectRefusal(Replaced(job, "file", "size = 1, file"), "the file holds 4 bytes");
  scratch_.Write("x.npy", Npy("<i2", "(3,)", "\1\2\3\4"));
  ExpectRefusal(job, "no whole .npy file");
  scratch_.Write("x.npy", Npy("|u1", "(2, 2)", "\1\2\3\4", "True"));
  ExpectRefusal(job, "Fortran order");
  // Raw bytes that happen to look like a byte-order mark stay.
  scratch_.Write("y.bin", "\xef\xbb\xbf" + std::string(29, 'x'));
  EXPECT_EQ(Load(kJob + "check.buffers.y.file = 'y.bin'").spec.blobs().at(0).size(), 32);
  std::filesystem::resize_file(scratch_.Path("y.bin"), uint64_t{257} << 30);
  ExpectRefusal(kJob + "check.buffers.y.file = 'y.bin'", "limit of 256 GiB");
}

TEST_F(TomlTest, PhasesHoldLoopsConditionsAndMemsets) {
  const spec::Program program = BaseProgram(R"x(source = "k.cu"
    params.n = 4
    buffers.y = { type = "f32", size = 8 }
    check.atol = 0.5
    [[phases]]
    name = "setup"
    timed = false
    memset = "y"
    value = 255
    [[phases]]
    name = "work"
    for = "a in range(n)"
    if = "a > 0"
    steps = [{ kernel = "k", grid = "a", block = 1, if = "a != 2" }])x");
  EXPECT_FALSE(program.phases[0].timed);
  EXPECT_EQ(std::get<spec::Memset>(program.phases[0].steps.at(0)).value, 255);
  EXPECT_EQ(program.phases[1].steps.size(), 2);
  EXPECT_EQ(LaunchAt(program, 1, 1).grid[0], 3);
  EXPECT_EQ(program.comparisons.at(0).absolute, 0.5);
  EXPECT_EQ(program.comparisons.at(0).relative, 0);
}

const std::string kT1 = R"x({"ConfigurationSpace": {"TuningParameters": [
  {"Name": "block_size_x", "Values": "[32 * k for k in range(1, 4)]", "Default": [64]},
  {"Name": "loop_unroll_factor_a", "Type": "int", "Values": "[0] + [2, 4]", "Default": 9}],
  "Conditions": [{"Expression": "block_size_x + loop_unroll_factor_a != 100"}]},
"KernelSpecification": {"Language": "CUDA", "KernelName": "k", "KernelFile": "k.cu", "Stream": null,
  "ProblemSize": [1000, 7], "GridDivY": ["2"],
  "GlobalSize": {"X": "640"}, "LocalSize": {"X": "block_size_x // 2"}, "Arguments": [
  {"Name": "y", "Type": "float2", "MemoryType": "Vector", "Size": "max(block_size_x)", "Output": 1},
  {"Name": "table", "Type": "float", "MemoryType": "Vector", "MemType": "Constant", "Size": 4,
   "AccessType": "ReadOnly", "FillType": "Random", "FillValue": 5},
  {"Type": "int32", "MemoryType": "Scalar", "FillValue": 7}]}})x";

TEST_F(T1Test, KernelTunersDialectDividesTheProblem) {
  scratch_.Write("k.cu", "__constant__ float table[4];\n#pragma unroll loop_unroll_factor_a\n");
  const Spec spec = Read(kT1);
  const spec::Program program = BaseProgram(kT1);
  EXPECT_EQ(spec.CountValid(), 8);
  EXPECT_EQ(LaunchAt(program).grid, (Dimensions{16, 4, 1}));
  EXPECT_EQ(LaunchAt(program).block, (Dimensions{64, 1, 1}));
  EXPECT_EQ(LaunchAt(program).arguments.size(), 3);
  EXPECT_EQ(program.buffers[0].count, 192);
  EXPECT_EQ(program.buffers[1].fill.value().kind, spec::Fill::Kind::kNormal);
  EXPECT_THAT(program.symbols, ElementsAre(1));
  EXPECT_TRUE(spec.NeedsReference());
  EXPECT_THAT(spec.Compile(spec.base()).source, HasSubstr("#define grid_size_x 16\n"));
  EXPECT_THAT(spec.Compile(spec.base()).source, Not(HasSubstr("#pragma unroll")));
  EXPECT_EQ(IntParam(Read(Replaced(kT1, "!= 100", "!= 64")).base(), "loop_unroll_factor_a"), 2);
  EXPECT_EQ(IntParam(Read(Replaced(kT1, "!= 100", "< 64")).base(), "block_size_x"), 32);
}

TEST_F(T1Test, KttsDialectStatesTheGrid) {
  const std::string ktt = Replaced(kT1, "\"ProblemSize\": [1000, 7],", R"("ReferenceArguments": [
    {"TargetName": "y", "FillType": "Generator", "DataSource": "2 * i",
     "ValidationThreshold": 0.1}],)");
  const spec::Program program = BaseProgram(ktt);
  EXPECT_EQ(LaunchAt(program).grid[0], 640);
  EXPECT_EQ(LaunchAt(program).block[0], 32);
  EXPECT_EQ(program.buffers[1].fill.value().arguments.at(1).AsFloat(), 5);
  EXPECT_THAT(Elements<float>(program.comparisons.at(0).expected, 2), ElementsAre(0, 2));
  EXPECT_EQ(program.comparisons[0].absolute, 0.1);
  const std::string threads = Replaced(ktt, "\"Stream\": null", R"("GlobalSizeType": "OpenCL")");
  EXPECT_EQ(LaunchAt(BaseProgram(threads)).grid[0], 20);
}

TEST_F(T1Test, ErrorsNameTheLine) {
  ExpectRefusal(Replaced(kT1, "Conditions", "Condition"),
                "job:4: unknown key \"Condition\"; did you");
  ExpectRefusal(Replaced(kT1, "Random", "Script"), "job:10: FillType cannot be \"Script\"");
  ExpectRefusal(Replaced(kT1, "\"CUDA\"", "\"OpenCL\""), "job:5: its language is \"OpenCL\"");
  ExpectRefusal(kT1.substr(0, 200), "ends too soon");
  ExpectRefusal(R"({"cache": {}})", "no T1 file");
}

TEST_F(T1Test, ASpaceNeedsNoSource) {
  for (const std::string& text : {kT1, kJob}) {
    const std::string path = scratch_.Write("job", Replaced(text, "k.cu", "none.cu"));
    const Spec spec = ReadSpec(path, SpecUse::kSpaceOnly).spec;
    EXPECT_EQ(spec.CountValid(), text == kT1 ? 8 : 2);
    EXPECT_THAT([&] { spec.Compile(spec.base()); }, RefusesWith("no kernel source"));
  }
}

}  // namespace
}  // namespace warpsweep
