// Users' host functions on a confined worker.

#include "tests/gpu/own_jobs.h"

namespace warpsweep {
namespace {

class Launchers : public OwnJobs {
 protected:
  Launchers() { run_seconds_ = 4; }

  // Tunes a launcher that has this body, and a choice among `faults`.
  v1::Search Tune(const std::string& body, const std::string& faults,
                  const std::string& rest = "") {
    scratch_.Write("k.cu", R"(
      #include <fcntl.h>
      #include <sys/socket.h>
      #include <unistd.h>
      #include <cstdlib>
      #include <stdexcept>
      #include <vector>
      __global__ void Spin(float* y, long long nanoseconds) {
        const auto now = [] { long long t; asm volatile("mov.u64 %0, %globaltimer;" : "=l"(t)); return t; };
        for (const long long start = now(); now() - start < nanoseconds;) {}
        y[threadIdx.x] = 1 + threadIdx.x;
      }
      void Launch(float* y, int FAULT, cudaStream_t stream) {)" +
                               body + "}");
    return Finish(Upload(fmt::format(R"toml(
      source = "k.cu"
      launcher = "Launch"
      args = ["y", "i32(FAULT)"]
      params.FAULT = {{ values = "{}", as = "runtime" }}
      buffers.y = {{ type = "f32", size = 32 }}
      {})toml",
                                     faults, rest)));
  }
};

TEST_F(Launchers, WorkIsCountedOnWhateverStreamItIsLeft) {
  const v1::Search search = Tune(R"(
    static cudaStream_t own = [] { cudaStream_t s; cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking); return s; }();
    void* memory = nullptr;
    if (FAULT == 3) cudaMalloc(&memory, 1 << 20);
    Spin<<<1, 32, 0, FAULT == 1 ? nullptr : FAULT == 2 ? own : stream>>>(y, FAULT == 5 ? 200'000 : 400'000);
    if (FAULT == 3) cudaFree(memory);
    if (FAULT == 4) cudaDeviceSynchronize();)",
                                 "0:5");
  EXPECT_THAT(Failures(), testing::IsEmpty());
  EXPECT_EQ(search.winner().variant(), "FAULT_5");
  EXPECT_NEAR(search.winner().score(), 2, 0.1);
}

TEST_F(Launchers, OneOnTheDefaultStreamTakesAsLongAsItsKernel) {
  const v1::Search launched = Tune("Spin<<<1, 32>>>(y, 20'480 * (1 + FAULT));", "0:1");
  const v1::Search direct = Finish(Upload(R"toml(
      source = "k.cu"
      kernel = "Spin"
      args = ["y", "i64(20480 * (1 + FAULT))"]
      grid = 1
      block = 32
      params.FAULT = { values = "0:1", as = "runtime" }
      buffers.y = { type = "f32", size = 32 })toml"));
  ASSERT_EQ(launched.winner().speedups_size(), 1);
  ASSERT_EQ(direct.winner().speedups_size(), 1);
  EXPECT_NEAR(launched.winner().speedups(0).base_seconds(),
              direct.winner().speedups(0).base_seconds(), 1.5e-6);
}

TEST_F(Launchers, OneThatMisbehavesCostsOnlyItsVariant) {
  const v1::Search search = Tune(R"(
    while (FAULT == 1) sleep(1);
    if (FAULT == 2) exit(3);
    for (std::vector<std::vector<char>> hoard; FAULT == 3;) hoard.emplace_back().reserve(1 << 30);
    if (FAULT == 4) throw std::runtime_error("planted");
    for (void* memory; FAULT == 5;) { if (cudaMalloc(&memory, 1 << 30) != cudaSuccess) return; }
    Spin<<<1, FAULT == 6 ? 2048 : 32, 0, stream>>>(y, FAULT == 7 ? 50'000 : 100'000);)",
                                 "0:7");
  EXPECT_EQ(search.evaluated(), 8) << search.DebugString();
  EXPECT_EQ(search.winner().variant(), "FAULT_7");
  EXPECT_THAT(Failures(), testing::ElementsAre(Fails(1, "timed_out", "did not finish"),
                                               Fails(2, "crashed", "3"), Fails(3, "", "bad_alloc"),
                                               Fails(4, "", "threw planted"),
                                               Fails(5, "", "cudaErrorMemoryAllocation"),
                                               Fails(6, "", "cudaErrorInvalid")));
}

TEST_F(Launchers, AConfinedOneReachesNoTokenSocketOrEnvironment) {
  setenv("WARPSWEEP_TEST_SECRET", "secret", 1);
  const std::string token = scratch_.Write("worker.token", "secret");
  const v1::Search search = Tune(fmt::format(R"(
    if (FAULT == 1 && open("{}", O_RDONLY) < 0) throw std::runtime_error("no token");
    if (FAULT == 2 && socket(AF_INET, SOCK_STREAM, 0) < 0) throw std::runtime_error("no socket");
    if (FAULT == 3 && socket(AF_UNIX, SOCK_STREAM, 0) < 0) throw std::runtime_error("no socket");
    if (FAULT == 4 && !getenv("WARPSWEEP_TEST_SECRET")) throw std::runtime_error("no variable");
    if (FAULT == 5 && open("/proc/{}/environ", O_RDONLY) < 0) throw std::runtime_error("no worker");
    Spin<<<1, 32, 0, stream>>>(y, 0);)",
                                             token, getpid()),
                                 "0:5");
  EXPECT_EQ(search.evaluated(), 6);
  EXPECT_THAT(Failures(),
              testing::ElementsAre(Fails(1, "", "no token"), Fails(2, "", "no socket"),
                                   Fails(3, "", "no socket"), Fails(4, "", "no variable"),
                                   Fails(5, "", "no worker")));
}

TEST_F(Launchers, SeveralFilesAreLinkedAndCublasIsTheReference) {
  scratch_.Write("dot.cu", R"(
    __device__ float Dot(const float* a, const float* b, int n) {
      float sum = 0;
      for (int k = FAULT; k < n; ++k) sum += a[k * n] * b[k];
      return sum;
    })");
  scratch_.Write("k.cu", R"(
    __device__ float Dot(const float* a, const float* b, int n);
    __device__ int runs;
    __global__ void k(float* c, const float* a, const float* b) {
      const int n = blockDim.x;
      c[blockIdx.x * n + threadIdx.x] = atomicAdd(&runs, 1) < n * n ? Dot(a + threadIdx.x, b + blockIdx.x * n, n) : 0;
    }
    void Gemm(float* c, const float* a, const float* b, int n) { k<<<n, n>>>(c, a, b); })");
  scratch_.Write("reference.cu", R"(
    #include <cublas_v2.h>
    cublasStatus_t Reference(float* c, const float* a, const float* b, int n) {
      static cublasHandle_t handle = [] { cublasHandle_t h; cublasCreate(&h); return h; }();
      const float one = 1, zero = 0;
      return cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n, &zero, c, n);
    })");
  Finish(Upload(R"toml(
source = ["k.cu", "dot.cu"]
options = "-rdc=true -lcublas"
launcher = "Gemm"
args = ["c", "a", "b", "i32(256)"]
params.FAULT = [0, 1]
workloads.elements = 65536
buffers = { a = { type = "f32", fill = "normal" }, b = { type = "f32", fill = "normal" }, c.type = "f32" }
check = { source = "reference.cu", launcher = "Reference" })toml"));
  EXPECT_THAT(Failures(), testing::ElementsAre(Fails(1, "wrong_output", "c[0] is")));
}

}  // namespace
}  // namespace warpsweep
