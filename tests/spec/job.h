#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "core/text.h"
#include "formats/spec/spec_file.h"
#include "os/data_file.h"
#include "os/paths.h"
#include "tests/support/expect.h"
#include "tests/support/scratch.h"

namespace warpsweep {

// A whole spec of six lines, for k.cu. Tests append to it.
inline const std::string kJob = R"(source = "k.cu"
kernel = "k"
grid = 1
block = "tpb"
params.tpb = [64, 32]
buffers.y = { type = "f32", size = 8 }
)";

class JobTest : public testing::Test {
 protected:
  JobTest() { scratch_.Write("k.cu", "__constant__ float table[4];\n"); }

  LoadedSpec Load(const std::string& text) const { return ReadSpec(scratch_.Write("job", text)); }
  Spec Read(const std::string& text) const { return Load(text).spec; }

  spec::Program BaseProgram(const std::string& text) const {
    const Spec spec = Read(text);
    return spec.Flatten(spec.base(), spec.Workloads().back());
  }

  void ExpectRefusal(const std::string& text, const std::string& message) const {
    EXPECT_THAT([&] { Read(text); }, RefusesWith(message)) << Printable(text, 1000);
  }

  Scratch scratch_;
};

inline std::string Replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

template <typename T>
std::vector<T> Elements(const std::optional<spec::Fill>& fill, size_t count, uint64_t first = 0) {
  std::vector<T> elements(count);
  spec::Generate(fill.value(), first, std::as_writable_bytes(std::span(elements)));
  return elements;
}

// Reads the first elements of a file fill, as a worker on this machine would.
template <typename T>
std::vector<T> FileElements(const LoadedSpec& loaded, const spec::Fill& fill, size_t count) {
  const TempFolder folder;
  PlaceBlobs(loaded.spec, loaded.blobs, folder.path());
  std::vector<T> elements(count);
  DataReader(folder.path() / fill.file.sha256(), fill.file.size(), fill.file.unpacked_size() != 0)
      .Read(std::as_writable_bytes(std::span(elements)));
  return elements;
}

template <typename T>
T Scalar(const spec::Argument& argument) {
  T value{};
  EXPECT_EQ(argument.bytes.size(), sizeof value);
  std::memcpy(&value, argument.bytes.data(), std::min(sizeof value, argument.bytes.size()));
  return value;
}

inline std::vector<std::string> CalleeNames(const spec::Compilation& code) {
  std::vector<std::string> names;
  std::ranges::transform(code.callees, std::back_inserter(names), &spec::Callee::name);
  return names;
}

inline const spec::Launch& LaunchAt(const spec::Program& program, size_t phase = 0,
                                    size_t step = 0) {
  return std::get<spec::Launch>(program.phases.at(phase).steps.at(step));
}

}  // namespace warpsweep
