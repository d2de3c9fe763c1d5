#pragma once

#include <gmock/gmock.h>

#include "core/text.h"
#include "formats/spec/spec_file.h"
#include "tests/support/compiling.h"
#include "tests/support/expect.h"
#include "tests/support/scratch.h"
#include "worker/gpu/spec/build.h"

namespace warpsweep {

// Builds users' own kernels with the real compilers. No GPU is needed.
class OwnKernels : public testing::Test {
 protected:
  // Gives a program for every valid variant, in order.
  std::vector<Program> BuildSpec(const std::string& path,
                                 v1::Builder builder = v1::BUILDER_UNSPECIFIED, int arch = 90) {
    const LoadedSpec loaded = ReadSpec(path);
    PlaceBlobs(loaded.spec, loaded.blobs, scratch_.Path(""));
    const Spec& spec = loaded.spec;
    SpecBuilder::Order order{spec.ListValid(100).value(), spec.Workloads(), builder};
    order.variants.push_back(spec.base());
    std::vector<Program> programs = SpecBuilder(pool_, spec, arch, scratch_.Path("")).Build(order);
    base_ = programs.back();
    programs.pop_back();
    return programs;
  }

  // `rest` follows a launch of the kernel k, which may use the buffer p.
  std::vector<Program> Build(const std::string& source, const std::string& rest,
                             v1::Builder builder = v1::BUILDER_UNSPECIFIED) {
    scratch_.Write("k.cu", source);
    const char* kernel = rest.find("kernel =") == std::string::npos ? "kernel = 'k'" : "";
    return BuildSpec(
        scratch_.Write("k.toml", fmt::format("source = 'k.cu'\n{}\nblock = 32\n"
                                             "check = false\n{}\n"
                                             "buffers.p = {{ type = 'f32', size = 64 }}",
                                             kernel, rest)),
        builder);
  }

  static std::string Log(const Program& program) {
    return program.failure ? program.failure->reason() + program.failure->log() : "";
  }

  static link::Kernel KernelOf(const Program& program) {
    link::Launchable launchable;
    EXPECT_TRUE(launchable.ParseFromString(program.handle)) << Log(program);
    return launchable.kernel();
  }

  Scratch scratch_;
  CompilePool pool_{{WorkerProgram(), scratch_.Path("cache"), 2}};
  Program base_;  // It is of the last spec that was built.
};

}  // namespace warpsweep
