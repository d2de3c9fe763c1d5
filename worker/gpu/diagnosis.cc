#include "worker/gpu/diagnosis.h"

#include "core/error.h"
#include "core/gpu_support.h"
#include "core/random.h"
#include "core/units.h"
#include "kernels/ranges.h"
#include "kernels/registry.h"
#include "os/clock.h"
#include "worker/gpu/compile/compiler_count.h"
#include "worker/gpu/family_build.h"
#include "worker/gpu/gpu_device.h"
#include "worker/gpu/run/profiler.h"

namespace warpsweep {
namespace {

constexpr int kArchWithoutGpu = 90;
constexpr size_t kVariantsPerFamily = 1;

void Add(v1::Diagnosis& diagnosis, const char* subject, v1::Health health,
         const std::string& text) {
  v1::Finding& finding = *diagnosis.add_findings();
  finding.set_subject(subject);
  finding.set_health(health);
  finding.set_detail(text);
}

std::vector<v1::Variant> SomeVariants(const Family& family, const v1::Problem& problem) {
  const Domain domain = family.MakeDomain(problem, FamilySpace(family.Algorithms(problem), {}, 0));
  const Algorithm& algorithm = domain.space().algorithms().front();
  std::vector<v1::Variant> variants;
  for (Random random(1); variants.size() < kVariantsPerFamily;) {
    const Point point{0, algorithm.At(random.Below(algorithm.size()))};
    if (domain.Identify(point)) variants.push_back(domain.space().ToVariant(point));
  }
  return variants;
}

void TryFamily(const Family& family, CompilePool& pool, int arch, GpuDevice* gpu,
               v1::Diagnosis& diagnosis) {
  v1::Lease lease;
  const v1::Problem& problem = *lease.mutable_problem() = family.Normalize({});
  const auto programs = BuildPrograms(pool, problem, arch, SomeVariants(family, problem), false);
  if (gpu != nullptr) gpu->Prepare(lease, {});
  for (const Program& program : programs) {
    auto failure = program.failure;
    if (!failure && gpu != nullptr) failure = gpu->Check(program, nullptr);
    const std::string outcome =
        failure ? failure->reason()
                : fmt::format("compiled for sm_{} in {}{}", arch,
                              FormatDuration(program.compile_seconds),
                              gpu != nullptr ? ", and its output is right" : "");
    Add(diagnosis, "kernel", failure ? v1::HEALTH_FAILED : v1::HEALTH_OK,
        fmt::format("{} {}: {}", problem.kernel(), program.variant.name(), outcome));
  }
}

// Returns the index of the first usable GPU.
std::optional<int> AddCards(const link::RunReply& probe, v1::Diagnosis& diagnosis) {
  std::optional<int> usable;
  for (int device = 0; device < probe.gpus_size(); ++device) {
    const v1::Gpu& gpu = probe.gpus(device);
    const std::string why = WhyUnsupported(gpu);
    Add(diagnosis, "gpu", why.empty() ? v1::HEALTH_OK : v1::HEALTH_WARNING,
        fmt::format("{} ({}, {} GiB, {}, PCI {}){}", gpu.model(), gpu.arch(),
                    gpu.memory_bytes() >> 30, gpu.uuid(), gpu.pci_bus_id(),
                    why.empty() ? "" : " is skipped, since " + why));
    if (why.empty() && !usable) usable = device;
  }
  return usable;
}

void AddNvcc(const CompilePool& pool, const std::string& version, v1::Diagnosis& diagnosis) {
  if (pool.has_nvcc())
    return Add(diagnosis, "nvcc", v1::HEALTH_OK, version + " builds the finalists");
  Add(diagnosis, "nvcc", v1::HEALTH_WARNING,
      pool.nvcc_note().empty()
          ? "it is missing, so most of CUB's families cannot run, and the others' finalists are "
            "built by NVRTC, whose code can differ a little"
          : pool.nvcc_note());
}

}  // namespace

v1::Diagnosis Diagnose() {
  v1::Diagnosis diagnosis;
  link::RunReply probe;
  try {
    probe = ProbeGpus(ProgramPath());
  } catch (const Error& error) {
    Add(diagnosis, "gpu", v1::HEALTH_WARNING, error.what());
  }
  diagnosis.set_gpus(probe.gpus_size());
  const std::optional<int> device = AddCards(probe, diagnosis);
  try {
    const TempFolder cache;
    CompilePool pool({.program = ProgramPath(), .cache = cache.path()});
    const int arch = device ? ArchNumber(probe.gpus(*device).arch()) : kArchWithoutGpu;
    const v1::Toolchain toolchain = pool.Toolchain(arch);
    Add(diagnosis, "compiler", v1::HEALTH_OK,
        fmt::format("NVRTC {}, CCCL {}, {} cores, room for {} compilers", toolchain.nvrtc(),
                    toolchain.cccl(), UsableCores(), CompilersThatFit(pool.has_nvcc())));
    AddNvcc(pool, toolchain.nvcc(), diagnosis);
    const std::string ncu = FindNcu();
    Add(diagnosis, "ncu", ncu.empty() ? v1::HEALTH_WARNING : v1::HEALTH_OK,
        ncu.empty() ? "it is missing; only `warpsweep profile` needs it"
                    : ncu + " makes the profiles");
    std::unique_ptr<GpuDevice> gpu;
    if (device) {
      gpu = std::make_unique<GpuDevice>(probe, RunnerClient::Options{ProgramPath(), *device}, pool,
                                        1);
    }
    // The other families share one mechanism, and each takes nvcc many seconds.
    for (const Family* family : Families()) {
      if (family->info().quick) TryFamily(*family, pool, arch, gpu.get(), diagnosis);
    }
    if (const std::string cause = gpu ? gpu->Disturbance(SteadySeconds()) : ""; !cause.empty()) {
      Add(diagnosis, "gpu", v1::HEALTH_WARNING,
          cause + "; no winner is published while that lasts");
    }
    Add(diagnosis, "sandbox", pool.sandboxed() ? v1::HEALTH_OK : v1::HEALTH_WARNING,
        pool.sandboxed()
            ? "compilers see only headers and the system's programs (Landlock)"
            : "Landlock is missing or blocked by seccomp, so compilers are not confined");
  } catch (const std::exception& error) {
    Add(diagnosis, "compiler", v1::HEALTH_FAILED, error.what());
  }
  return diagnosis;
}

}  // namespace warpsweep
