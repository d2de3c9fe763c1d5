#pragma once

#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <cstdlib>

// The library that WARPSWEEP_TEST_KERNELS names holds the test programs' kernels and variables,
// built for the CPU under their usual symbols.
namespace warpsweep::fake {

using Sides = std::array<uint32_t, 3>;

inline void* EmulatedSymbol(const char* name) {
  static void* const kLibrary = dlopen(std::getenv("WARPSWEEP_TEST_KERNELS"), RTLD_LAZY);
  return dlsym(kLibrary, name);
}

using Launcher = void(void* kernel, const Sides& grid, const Sides& block, void** arguments);

inline void Emulate(const char* kernel, const Sides& grid, const Sides& block, void** arguments) {
  reinterpret_cast<Launcher*>(EmulatedSymbol("LaunchOnCpu"))(EmulatedSymbol(kernel), grid, block,
                                                             arguments);
}

}  // namespace warpsweep::fake
