#include "formats/spec/npy.h"

#include "formats/spec/spec_file.h"
#include "tests/spec/job.h"

namespace warpsweep {
namespace {

// Returns a .npy file of format version 1, 2 or 3. The header must be shorter than 256 bytes.
std::string NpyFile(const std::string& header, const std::string& data, char version = 1) {
  return std::string("\x93NUMPY") + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

std::string NpyHeaderOf(const std::string& descr, const std::string& shape) {
  return fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}\n", descr, shape);
}

TEST(NpyFile, FromPython2GivesABufferItsTypeAndElements) {
  const LoadedSpec loaded =
      ReadSpec(WARPSWEEP_SOURCE_DIR "/tests/cases/files/npy-long-suffix/k.toml");
  const spec::Program program =
      loaded.spec.Flatten(loaded.spec.base(), loaded.spec.Workloads().back());
  const spec::Buffer& buffer = program.buffers.at(0);
  EXPECT_EQ(buffer.type, v1::ELEMENT_TYPE_F32);
  EXPECT_THAT(FileElements<float>(loaded, buffer.fill.value(), buffer.count),
              testing::ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST(NpyFile, EveryHeaderThatNumpyLoadsGivesTheSameArray) {
  const std::string data = "abcdefghijkl";
  for (const std::string& header : std::vector<std::string>{
           NpyHeaderOf("'<i2'", "(2L, 3L)"), NpyHeaderOf("'<i2'", "(6 L,)"),
           NpyHeaderOf("'i2'", "(0x6,)"), NpyHeaderOf("'=i2'", "((2), +3,)"),
           NpyHeaderOf("'<h'", "(2, 3)"), NpyHeaderOf("'int16'", "(1, 6, 1)"),
           R"({"shape":(2,3),"fortran_order":False,"descr":"<i2"})",
           "{u'descr': u'<i2', u'fortran_order': True, u'shape': (6L,)}",
           "{'descr' : '<i2', # It's a 'shape': {\n\t'fortran_order': False,\r\n'shape': (6,)} # }",
           "{'shape': (1,), 'descr': '<i2', 'fortran_order': False, 'shape': (6,)}"}) {
    for (const char version : {'\1', '\2', '\3'}) {
      const std::string bytes = NpyFile(header, data, version);
      const spec::NpyArray array = spec::FindNpyArray(bytes, bytes.size());
      EXPECT_EQ(array.type, v1::ELEMENT_TYPE_I16) << header;
      EXPECT_EQ(bytes.substr(array.offset, array.bytes), data) << header;
    }
  }
}

TEST_F(JobTest, OnlyTheFirstOfSeveralArraysIsRead) {
  const std::string header = NpyHeaderOf("'>u2'", "()");
  scratch_.Write("x.npy", NpyFile(header, "ab") + NpyFile(header, "cd"));
  const LoadedSpec loaded = Load(kJob + "buffers.x.file = 'x.npy'");
  EXPECT_EQ(loaded.spec.message().buffers(1).type(), v1::ELEMENT_TYPE_U16);
  EXPECT_EQ(loaded.blobs.begin()->second.bytes, "ba");
}

TEST(NpyFile, WhatNoBufferCanHoldIsRefusedWithItsCause) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {NpyHeaderOf("[('shape', '<f4', (2L,))]", "(1,)"), "it holds records"},
      {NpyHeaderOf("'<c8'", "(1,)"), R"(its type "<c8" is not)"},
      {NpyHeaderOf("'<'", "(1,)"), R"(its type "<" is not)"},
      {NpyHeaderOf("'<f4'", "(3L,)"), "no whole .npy file"},
      {NpyHeaderOf("'<f4'", "(-1, -1)"), "no whole .npy file"},
      {NpyHeaderOf("'<f4'", "(4611686018427387904, 4)"), "no whole .npy file"},
      {NpyHeaderOf("'<f4'", "(2.0,)"), "is not a dictionary of descr"},
      {"{'descr': '<f4'}", "is not a dictionary of descr"},
      {"{'descr': '<f4", "is not a dictionary of descr"}};
  for (const auto& [header, cause] : cases) {
    const std::string bytes = NpyFile(header, "abcdefgh");
    EXPECT_THAT([&] { spec::FindNpyArray(bytes, bytes.size()); }, RefusesWith(cause)) << header;
  }
}

}  // namespace
}  // namespace warpsweep
