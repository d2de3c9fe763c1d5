// Answers the calls that the injected library makes of the driver and of CUPTI.

#include <cstring>

#include "tests/capture/fake/emulation.h"
#include "tests/capture/fake/machine.h"

using warpsweep::fake::Function;
using warpsweep::fake::TheMachine;

namespace {

template <typename Place, typename Value>
CUresult Give(Place* place, Value value) {
  *place = value;
  return CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
extern "C" {

CUresult cuGetErrorName(CUresult, const char** name) { return Give(name, "an error"); }
CUresult cuCtxGetCurrent(CUcontext* context) { return Give(context, nullptr); }
CUresult cuCtxGetDevice(CUdevice* device) { return Give(device, 0); }
CUresult cuEventCreate(CUevent* event, unsigned) { return Give(event, nullptr); }
CUresult cuCtxRecordEvent(CUcontext, CUevent) { return CUDA_SUCCESS; }
CUresult cuEventQuery(CUevent) { return CUDA_SUCCESS; }
CUresult cuEventDestroy(CUevent) { return CUDA_SUCCESS; }
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice) { return Give(uuid, CUuuid{}); }
CUresult cuKernelGetFunction(CUfunction*, CUkernel) { return CUDA_ERROR_INVALID_HANDLE; }
CUresult cuFuncGetModule(CUmodule* module, CUfunction) { return Give(module, nullptr); }

CUresult cuDeviceGetName(char* name, int room, CUdevice) {
  std::strncpy(name, "Fake H100", room);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  return Give(value, which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0);
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction) {
  if (which == CU_FUNC_ATTRIBUTE_NUM_REGS) return Give(value, 32);
  return Give(value, which == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT ? -1 : 0);
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return Give(name, reinterpret_cast<Function*>(function)->name.c_str());
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  const auto& parameters = reinterpret_cast<Function*>(function)->parameters;
  if (!parameters.contains(index)) return CUDA_ERROR_INVALID_VALUE;
  std::tie(*offset, *size) = parameters.at(index);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule, const char* name) {
  for (const auto& [shadow, variable] : TheMachine().variables) {
    if (variable.name != name) continue;
    *address = reinterpret_cast<CUdeviceptr>(warpsweep::fake::EmulatedSymbol(name));
    return Give(bytes, variable.bytes);
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  std::memcpy(to, reinterpret_cast<const void*>(from), bytes);
  return CUDA_SUCCESS;
}

// NOLINTNEXTLINE(readability-non-const-parameter): cuda.h declares it so.
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* which, void** values,
                                CUdeviceptr address) {
  const std::scoped_lock lock(TheMachine().mutex);
  auto found = TheMachine().allocations.upper_bound(address);
  if (found == TheMachine().allocations.begin()) return CUDA_SUCCESS;
  const auto& [start, allocation] = *--found;
  for (unsigned a = 0; a < count && address - start < allocation.bytes; ++a) {
    if (which[a] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
      Give(static_cast<unsigned*>(values[a]), allocation.type);
    if (which[a] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
      Give(static_cast<CUdeviceptr*>(values[a]), start);
    if (which[a] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
      Give(static_cast<size_t*>(values[a]), allocation.bytes);
  }
  return CUDA_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void*) {
  TheMachine().subscriber = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  TheMachine().wanted.emplace(domain, id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc lend,
                                           CUpti_BuffersCallbackCompleteFunc read) {
  TheMachine().lend = lend;
  TheMachine().read = read;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t*) {
  return CUPTI_SUCCESS;
}

// Each record gets a buffer of its own.
CUptiResult cuptiActivityFlushAll(uint32_t) {
  const std::scoped_lock lock(TheMachine().mutex);
  for (const CUpti_ActivityKernel10& record : TheMachine().records) {
    uint8_t* buffer = nullptr;
    size_t size = 0;
    size_t most = 0;
    TheMachine().lend(&buffer, &size, &most);
    std::memcpy(buffer, &record, sizeof record);
    TheMachine().read(nullptr, 0, buffer, size, sizeof record);
  }
  TheMachine().records.clear();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t, CUpti_Activity** record) {
  if (*record != nullptr) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(buffer);
  return CUPTI_SUCCESS;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
