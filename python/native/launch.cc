#include "python/native/launch.h"

#include <dlfcn.h>

#include <bit>
#include <cstring>
#include <stdexcept>

namespace warpsweep::python {
namespace {

enum Code : uint8_t {
  kSigned = 0,
  kUnsigned = 1,
  kFloat = 2,
  kAddress = 3,
  kBrainFloat = 4,
  kBool = 6
};

template <typename Function>
Function* Find(const char* name) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) throw std::runtime_error(std::string("NVIDIA's driver lacks ") + name);
  return reinterpret_cast<Function*>(function);
}

struct Driver {
  decltype(&cuLaunchKernelEx) launch = Find<decltype(cuLaunchKernelEx)>("cuLaunchKernelEx");
  decltype(&cuCtxGetCurrent) current = Find<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(&cuCtxPushCurrent) push = Find<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent_v2");
  decltype(&cuCtxPopCurrent) pop = Find<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent_v2");
  decltype(&cuGetErrorName) name = Find<decltype(cuGetErrorName)>("cuGetErrorName");
};

// Rounds to the nearest number, and to the even one in a tie.
uint16_t ToBrainFloat(float number) {
  const auto bits = std::bit_cast<uint32_t>(number);
  return number != number ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

uint64_t BitsOf(const Field& field, const Argument& argument) {
  if (field.code == kBrainFloat) return ToBrainFloat(static_cast<float>(argument.real));
  if (field.code == kFloat) {
    if (field.bits == 16) return std::bit_cast<uint16_t>(static_cast<_Float16>(argument.real));
    if (field.bits == 32) return std::bit_cast<uint32_t>(static_cast<float>(argument.real));
    return std::bit_cast<uint64_t>(argument.real);
  }
  const __int128 count = field.code == kBool ? 2 : __int128{1} << field.bits;
  const __int128 least = field.code == kSigned ? -count / 2 : 0;
  if (argument.whole < least || argument.whole >= least + count) {
    const std::string type = field.code == kBool
                                 ? "bool"
                                 : (field.code == kSigned ? "i" : "u") + std::to_string(field.bits);
    throw std::overflow_error(field.name + " does not fit the kernel's parameter, which is " +
                              type);
  }
  return static_cast<uint64_t>(argument.whole);
}

}  // namespace

void Launch::Run(std::span<const Argument> arguments, void* stream) const {
  static const Driver kDriver;
  std::string bytes = parameters;
  for (size_t f = 0; f < fields.size(); ++f) {
    const uint64_t bits = BitsOf(fields[f], arguments[f]);
    std::memcpy(bytes.data() + fields[f].offset, &bits, fields[f].bits / 8);
  }
  std::vector<void*> pointers;
  pointers.reserve(offsets.size());
  for (const size_t offset : offsets) pointers.push_back(bytes.data() + offset);

  std::array<CUlaunchAttribute, 2> attributes{};
  unsigned count = 0;
  if (!cluster.empty()) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[count++].value.clusterDim = {cluster[0], cluster[1], cluster[2]};
  }
  if (cooperative) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes[count++].value.cooperative = 1;
  }
  const CUlaunchConfig config{
      grid[0],           grid[1],  grid[2],      block[0],
      block[1],          block[2], shared_bytes, static_cast<CUstream>(stream),
      attributes.data(), count};
  CUcontext usual = nullptr;
  kDriver.current(&usual);
  CUresult code = usual == context ? CUDA_SUCCESS : kDriver.push(context);
  if (code == CUDA_SUCCESS) {
    code = kDriver.launch(&config, function, pointers.data(), nullptr);
    if (usual != context) kDriver.pop(&usual);
  }
  if (code == CUDA_SUCCESS) return;
  const char* name = nullptr;
  kDriver.name(code, &name);
  throw std::runtime_error(std::string("the launch has failed with ") +
                           (name == nullptr ? "an unknown error" : name));
}

}  // namespace warpsweep::python
