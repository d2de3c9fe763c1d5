// Parameters that replace a source's own definitions, and the patch that writes a winner back.

#include "core/results/result.h"
#include "formats/spec/writers/patch_writer.h"
#include "os/process.h"
#include "tests/spec/job.h"

namespace warpsweep {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class ReplacingTest : public JobTest {
 protected:
  std::string BaseSource(const std::string& source) const {
    scratch_.Write("k.cu", source);
    const Spec spec = Read(kJob);
    return spec.Compile(spec.base()).source;
  }

  static v1::Answer AnswerWith(const Spec& spec, size_t winner, const std::string& model) {
    const std::vector<double> second{1};
    v1::Answer answer;
    answer.mutable_environment()->mutable_gpu()->set_model(model);
    *answer.mutable_base() = spec.base();
    *answer.mutable_result() = MakeResult(spec.ListValid(9).value().at(winner),
                                          {MakeSpeedup(SizedWorkload(1), second, second)}, second);
    return answer;
  }
};

TEST_F(ReplacingTest, EachKindOfDefinitionGetsTheValueInItsOwnPlace) {
  for (const auto& [source, replaced] : {
           std::pair("#define tpb 8  // Why.\n", "#define tpb 64  // Why.\n"),
           {"  #  define tpb (4 * \\\n 2)\nint a;", "define tpb 64"},
           {"namespace a { static constexpr unsigned tpb = 8, b = 2; }", "tpb = 64, b = 2;"},
           {"const int tpb{8};", "const int tpb{64};"},
           {"enum { tpb = 8, b };", "enum { tpb = 64, b };"},
       }) {
    EXPECT_THAT(BaseSource(source), HasSubstr(replaced));
    EXPECT_THAT(Read(kJob).Notes(), Contains(HasSubstr("tpb at k.cu:1 is replaced")));
  }
}

TEST_F(ReplacingTest, WhatOnlyLooksLikeADefinitionStays) {
  for (const char* source :
       {"// #define tpb 8\n", "/*\n#define tpb 8\n*/", "auto a = R\"(\n#define tpb 8\n)\";",
        "#ifndef tpb\n#define tpb 8\n#endif\n", "#define tpb2 8\n"}) {
    EXPECT_THAT(BaseSource(source), HasSubstr(source));
    EXPECT_THAT(Read(kJob).Notes(), Not(Contains(HasSubstr("is replaced")))) << source;
  }
}

TEST_F(ReplacingTest, ThePatchFitsTheFilesAsTheyAreSaved) {
  const std::string rest = "\r\n__global__ void k() { f(tpb); }\r\nvoid other() { f(tpb); }";
  scratch_.Write("k.cu", "\xef\xbb\xbf#include \"my sizes.h\"\r\n#define tpb 64 // \xe9" + rest);
  scratch_.Write("my sizes.h", "constexpr int kDepth = 1;");
  const LoadedSpec own = Load(kJob + "params.kDepth = [1, 2]\nparams.grid = [1, 2]");
  const SourcePatch patch = MakePatch(own, {AnswerWith(own.spec, 3, "H100")}, scratch_.Path(""));
  scratch_.Write("a.patch", patch.text);
  Process apply({.command = {"/usr/bin/env", "-C", scratch_.Path(""), "git", "apply",
                             "--whitespace=nowarn", "a.patch"}});
  ASSERT_EQ(apply.Wait(60), 0) << patch.text;
  EXPECT_EQ(scratch_.Read("k.cu"),
            "\xef\xbb\xbf#include \"my sizes.h\"\r\n#define tpb 32 // \xe9" + rest);
  EXPECT_EQ(scratch_.Read("my sizes.h"), "constexpr int kDepth = 2;");
  EXPECT_THAT(patch.notes, Contains(HasSubstr("tpb is also used by other;")));
  EXPECT_THAT(patch.notes, Contains(HasSubstr("also set grid = 2")));
}

TEST_F(ReplacingTest, APatchNeedsOneWinnerAndALineToChange) {
  const auto patch = [&](size_t second_winner) {
    const LoadedSpec own = Load(kJob);
    MakePatch(own, {AnswerWith(own.spec, 1, "H100"), AnswerWith(own.spec, second_winner, "A100")},
              scratch_.Path(""));
  };
  EXPECT_THAT([&] { patch(1); }, RefusesWith("no line to change"));
  scratch_.Write("k.cu", "#define tpb 64\n");
  EXPECT_NO_THROW(patch(1));
  EXPECT_THAT([&] { patch(0); }, RefusesWith("conflict: H100 has tpb_64, and A100 has tpb_32"));
}

}  // namespace
}  // namespace warpsweep
