// Programs that launch a kernel through its exported header must get the winner, launched as its
// spec says.

#include "tests/support/launch_header.h"

#include "os/process.h"
#include "tests/gpu/gpu_test.h"
#include "tests/support/scratch.h"
#include "worker/gpu/compile/toolkit.h"

namespace warpsweep {
namespace {

// It prints what the kernel wrote, first for a proven shape and then for another.
constexpr const char* kPrintingProgram = R"cuda(#include <cstdio>
#include "tuned.cuh"
int main() {
  int* y = nullptr;
  cudaStream_t stream = nullptr;
  if (cudaMalloc(&y, 16) || cudaStreamCreate(&stream)) return 1;
  for (const int n : {512, 1024}) {
    int seen[4];
    if (const cudaError_t error = tuned::Launch({n}, stream, y, n)) return error;
    if (cudaMemcpyAsync(seen, y, 16, cudaMemcpyDefault, stream) || cudaStreamSynchronize(stream)) return 1;
    std::printf("%d %d %d %d\n", seen[0], seen[1], seen[2], seen[3]);
  }
})cuda";

class LaunchedByHeader : public GpuTest {
 protected:
  std::string Output(const std::string& source, const std::string& launch) {
    scratch_.Write("k.cu", source);
    const std::string spec = scratch_.Write("k.toml", launch + R"toml(
      source = "k.cu"
      args = ["y", "i32(N)"]
      params.TPB = [32, 128]
      workloads = [{ N = 512 }]
      buffers.y = { type = "i32", size = 4 })toml");
    const std::string arch = Probe().gpus(0).arch();
    scratch_.Write("tuned.cuh", LaunchHeader(spec, arch));
    const std::string program = scratch_.Path("program");
    for (const std::vector<std::string>& command :
         {{FindToolkit().nvcc, "-arch=" + arch, scratch_.Write("main.cu", kPrintingProgram), "-o",
           program},
          std::vector{program}}) {
      Process process(
          {.command = command, .output = scratch_.Path("out"), .errors = scratch_.Path("log")});
      EXPECT_EQ(process.Wait(200), 0) << scratch_.Read("log");
    }
    return scratch_.Read("out");
  }

  Scratch scratch_;
};

TEST_F(LaunchedByHeader, AKernelGetsItsClusterAndItsSharedMemory) {
  if (Arch() < 90) GTEST_SKIP() << "clusters need sm_90";
  EXPECT_EQ(
      Output(R"cuda(#include <cooperative_groups.h>
    __global__ void k(int* y, int n) {
      extern __shared__ int room[];
      if (blockIdx.x != 0 || threadIdx.x != 0) return;
      unsigned bytes;
      asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
      *static_cast<volatile int*>(room + bytes / 4 - 1) = TPB;
      y[0] = gridDim.x;
      y[1] = blockDim.x == room[bytes / 4 - 1] ? TPB : 0;
      y[2] = cooperative_groups::this_cluster().num_blocks();
      y[3] = bytes;
    })cuda",
             "kernel = 'k'\ngrid = 'N / TPB'\nblock = 'TPB'\ncluster = 2\nshared = 'TPB * 512'"),
      "4 128 2 65536\n32 32 2 16384\n");
}

TEST_F(LaunchedByHeader, ALauncherRunsOnTheCallersStream) {
  EXPECT_EQ(Output(R"cuda(
    __global__ void k(int* y, int n, bool own_stream) {
      if (blockIdx.x != 0 || threadIdx.x != 0) return;
      y[0] = gridDim.x;
      y[1] = blockDim.x;
      y[2] = n;
      y[3] = own_stream;
    }
    void start(int* y, int n, cudaStream_t stream) { k<<<n / TPB, TPB, 0, stream>>>(y, n, stream != nullptr); })cuda",
                   "launcher = 'start'"),
            "4 128 512 1\n32 32 1024 1\n");
}

}  // namespace
}  // namespace warpsweep
