#pragma once

#include <cupti.h>

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

// One library stands in for the CUDA runtime, the driver and CUPTI. Device memory is host memory.
namespace warpsweep::fake {

struct Function {
  std::string name;
  std::map<size_t, std::pair<size_t, size_t>> parameters;  // Each has an offset and a size.
};

struct Allocation {
  size_t bytes = 0;
  CUmemorytype type = CU_MEMORYTYPE_DEVICE;
};

struct Variable {
  std::string name;
  size_t bytes = 0;
};

struct Machine {
  std::mutex mutex;
  std::vector<std::string_view> cubins;
  std::map<const void*, Function> functions;  // The keys of these two are the program's stand-ins.
  std::map<const void*, Variable> variables;
  std::map<uint64_t, Allocation> allocations;
  CUpti_CallbackFunc subscriber = nullptr;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> wanted;
  std::vector<CUpti_ActivityKernel10> records;
  CUpti_BuffersCallbackRequestFunc lend = nullptr;
  CUpti_BuffersCallbackCompleteFunc read = nullptr;
};

inline Machine& TheMachine() {
  static auto* machine = new Machine;
  return *machine;
}

}  // namespace warpsweep::fake
