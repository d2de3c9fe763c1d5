// Gives a program that nvcc has built the runtime's calls, and reports them as the driver's.

#include <cuda_runtime_api.h>
#include <elf.h>
#include <sys/mman.h>

#include <cstring>
#include <functional>

#include "tests/capture/fake/emulation.h"
#include "tests/capture/fake/machine.h"

namespace warpsweep::fake {
namespace {

template <typename T>
T Peek(const char* at) {
  T value;
  std::memcpy(static_cast<void*>(&value), at, sizeof value);
  return value;
}

void Tell(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (TheMachine().wanted.contains({domain, id}))
    TheMachine().subscriber(nullptr, domain, id, data);
}

void Initialise() {
  if (const char* path = std::getenv("CUDA_INJECTION64_PATH"))
    reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  for (const std::string_view cubin : TheMachine().cubins) {
    CUpti_ModuleResourceData module{0, cubin.size(), cubin.data()};
    const CUpti_ResourceData data{.resourceDescriptor = &module};
    Tell(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &data);
  }
}

cudaError_t CallDriver(CUpti_CallbackId id, const void* parameters,
                       const std::function<void()>& work) {
  static std::once_flag once;
  std::call_once(once, Initialise);
  CUresult result = CUDA_SUCCESS;
  CUpti_CallbackData data{.callbackSite = CUPTI_API_ENTER, .functionParams = parameters};
  Tell(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  {
    const std::scoped_lock lock(TheMachine().mutex);
    work();
  }
  data.callbackSite = CUPTI_API_EXIT;
  data.functionReturnValue = &result;
  Tell(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  return cudaSuccess;
}

cudaError_t Allocate(CUpti_CallbackId id, CUmemorytype type, void** memory, size_t bytes) {
  const cuMemAlloc_v2_params parameters{reinterpret_cast<CUdeviceptr*>(memory), bytes};
  return CallDriver(id, &parameters, [&] {
    *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    TheMachine().allocations[*parameters.dptr] = {bytes, type};
  });
}

// Each attribute 0x17 in a kernel's .nv.info section describes a parameter.
Function ReadFunction(const char* cubin, const std::string& name) {
  Function function{name};
  const auto elf = Peek<Elf64_Ehdr>(cubin);
  const auto section = [&](size_t s) {
    return Peek<Elf64_Shdr>(cubin + elf.e_shoff + s * elf.e_shentsize);
  };
  for (size_t s = 0; s < elf.e_shnum; ++s) {
    if (cubin + section(elf.e_shstrndx).sh_offset + section(s).sh_name != ".nv.info." + name)
      continue;
    const char* start = cubin + section(s).sh_offset;
    for (const char* at = start; at < start + section(s).sh_size;
         at += 4 + (at[0] == 4 ? Peek<uint16_t>(at + 2) : 0)) {
      if (at[1] == 0x17)
        function.parameters[Peek<uint16_t>(at + 8)] = {Peek<uint16_t>(at + 10),
                                                       Peek<uint32_t>(at + 12) >> 18};
    }
  }
  return function;
}

// A launch takes a nanosecond for each thread.
void Run(const Function& kernel, dim3 grid, dim3 block, size_t shared_bytes, void** arguments) {
  Emulate(kernel.name.c_str(), {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, arguments);
  CUpti_ActivityKernel10& record = TheMachine().records.emplace_back();
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.name = kernel.name.c_str();
  record.start = 1;
  record.end = 1 + uint64_t{grid.x} * grid.y * block.x * block.y;
  std::memcpy(&record.gridX, &grid, sizeof grid);
  std::memcpy(&record.blockX, &block, sizeof block);
  record.dynamicSharedMemory = static_cast<int32_t>(shared_bytes);
}

thread_local struct {
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
} pushed;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

// The program is built with one cubin, which is not compressed. The handle is that cubin.
const char* __cudaRegisterFatBinary(const char* wrapper) {
  const char* fat = Peek<const char*>(wrapper + 8);
  if (Peek<uint64_t>(fat + 8) == 0) return nullptr;
  const char* entry = fat + Peek<uint16_t>(fat + 6);
  return TheMachine()
      .cubins.emplace_back(entry + Peek<uint32_t>(entry + 4), Peek<uint64_t>(entry + 8))
      .data();
}

void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
char __cudaInitModule() { return 1; }

void __cudaRegisterFunction(const char* cubin, const void* stub, const char* name) {
  TheMachine().functions[stub] = ReadFunction(cubin, name);
}

void __cudaRegisterVar(void*, const void* shadow, void*, const char* name, int, size_t bytes) {
  TheMachine().variables[shadow] = {name, bytes};
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes) {
  pushed = {grid, block, shared_bytes};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes) {
  *grid = pushed.grid;
  *block = pushed.block;
  *shared_bytes = pushed.shared_bytes;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(Function** kernel, const void* stub) {
  *kernel = &TheMachine().functions.at(stub);
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(Function* kernel, dim3 grid, dim3 block, void** arguments,
                               unsigned shared_bytes) {
  cuLaunchKernel(reinterpret_cast<CUfunction>(kernel), grid.x, grid.y, grid.z, block.x, block.y,
                 block.z, shared_bytes, nullptr, arguments, nullptr);
  return cudaSuccess;
}

// The program's only `extra` is a buffer of parameters.
CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  const cuLaunchKernel_params parameters{function, grid_x,    grid_y,  grid_z,
                                         block_x,  block_y,   block_z, shared_bytes,
                                         stream,   arguments, extra};
  const Function& kernel = *reinterpret_cast<Function*>(function);
  std::vector<void*> unpacked;
  for (const auto& [index, place] : kernel.parameters)
    unpacked.push_back(extra != nullptr ? static_cast<char*>(extra[1]) + place.first
                                        : arguments[index]);
  CallDriver(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &parameters, [&] {
    Run(kernel, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes,
        unpacked.data());
  });
  return CUDA_SUCCESS;
}

// The runtime's launch configuration has the layout of the driver's.
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub,
                                void** arguments) {
  Function& kernel = TheMachine().functions.at(stub);
  const cuLaunchKernelEx_params parameters{reinterpret_cast<const CUlaunchConfig*>(config),
                                           reinterpret_cast<CUfunction>(&kernel), arguments};
  return CallDriver(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, &parameters, [&] {
    Run(kernel, config->gridDim, config->blockDim, config->dynamicSmemBytes, arguments);
  });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* stub) {
  *function = reinterpret_cast<cudaFunction_t>(&TheMachine().functions.at(stub));
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t, cudaStreamCaptureMode) {
  return CallDriver(CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2, nullptr, [] {});
}

// A map holds only its address.
CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                                void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  const cuTensorMapEncodeTiled_params parameters{
      map, type, rank, address, sizes, strides, box, steps, interleave, swizzle, promotion, fill};
  CallDriver(CUPTI_DRIVER_TRACE_CBID_cuTensorMapEncodeTiled, &parameters,
             [&] { *map = {{reinterpret_cast<cuuint64_t>(address)}}; });
  return CUDA_SUCCESS;
}

cudaError_t cudaMallocAsync(void** memory, size_t bytes, cudaStream_t) {
  return Allocate(CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync, CU_MEMORYTYPE_DEVICE, memory, bytes);
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  return Allocate(CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2, CU_MEMORYTYPE_DEVICE, memory, bytes);
}

cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned) {
  return Allocate(CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc, CU_MEMORYTYPE_HOST, memory, bytes);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind) {
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemcpyToSymbol(const void* shadow, const void* from, size_t bytes, size_t,
                               cudaMemcpyKind kind) {
  return cudaMemcpy(EmulatedSymbol(TheMachine().variables.at(shadow).name.c_str()), from, bytes,
                    kind);
}

cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorString(cudaError_t) { return "an error"; }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

}  // namespace warpsweep::fake
