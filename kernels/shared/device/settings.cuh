#pragma once

#include "kernels/shared/device/delays.cuh"

// A library whose variants have run-time delays exports this. It returns a cudaError_t.
extern "C" __attribute__((visibility("default"))) int warpsweep_configure(const unsigned* values,
                                                                          cudaStream_t stream) {
  return cudaMemcpyToSymbolAsync(warpsweep::settings, values, sizeof(warpsweep::Settings), 0,
                                 cudaMemcpyHostToDevice, stream);
}
