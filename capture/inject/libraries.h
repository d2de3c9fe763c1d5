#pragma once

#include <cuda.h>
#include <cupti.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>

// The driver and CUPTI are found at run time, so that the library shares the program's copies.
namespace warpsweep::capture {

// These are set before the first callback.
inline void* driver_library = nullptr;
inline void* cupti_library = nullptr;

template <typename Function>
Function* FindFunction(void* library, const char* name) {
  void* address = dlsym(library, name);
  if (address == nullptr) throw std::runtime_error(std::string(name) + " is missing; update CUDA");
  return reinterpret_cast<Function*>(address);
}

// The second step lets cuda.h add a name's version, as in cuMemcpyDtoH_v2.
#define WARPSWEEP_FUNCTION_IN(library, name) FindFunction<decltype(name)>(library, #name)
#define WARPSWEEP_CU(name) WARPSWEEP_FUNCTION_IN(driver_library, name)
#define WARPSWEEP_CUPTI(name) WARPSWEEP_FUNCTION_IN(cupti_library, name)

inline void Check(CUresult code, const char* doing) {
  if (code == CUDA_SUCCESS) return;
  const char* name = "an unknown error";
  WARPSWEEP_CU(cuGetErrorName)(code, &name);
  throw std::runtime_error(std::string(doing) + " gave " + (name != nullptr ? name : "an error"));
}

inline void Check(CUptiResult code, const char* doing) {
  if (code == CUPTI_SUCCESS) return;
  const char* name = "an unknown error";
  WARPSWEEP_CUPTI(cuptiGetResultString)(code, &name);
  throw std::runtime_error(std::string(doing) + " gave " + (name != nullptr ? name : "an error"));
}

}  // namespace warpsweep::capture
