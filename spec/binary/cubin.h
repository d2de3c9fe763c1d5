#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spec/binary/elf_file.h"

// Reads what a cubin tells of its kernels. Names that are not kernels' are skipped.
namespace warpsweep {

// Returns a SHA-256 of the named kernels' machine code, constants and shared memory size, in which
// their names play no part. Returns an empty string if the cubin has none of the kernels. For a
// user's source, their attributes count too, and so do the cubin's variables and device functions.
std::string HashMachineCode(const ElfFile& cubin, const std::vector<std::string>& names,
                            bool of_user);

// Returns whether the bytes begin as an ELF file for NVIDIA's GPUs does.
bool IsCubin(std::string_view bytes);

// Returns the size of each of a kernel's parameters.
std::vector<uint32_t> ParameterSizes(const ElfFile& cubin, const std::string& name);

bool IsKernel(const ElfFile& cubin, const std::string& name);

// Returns the most registers per thread that any of the kernels takes.
uint32_t CountRegisters(const ElfFile& cubin, const std::vector<std::string>& names);

// Describes a __device__ or __constant__ variable.
struct ModuleVariable {
  std::string name;
  std::string_view initial;  // Points into the cubin. Empty means all zeros.
  bool managed = false;
  bool set_by_loader = false;  // Its initial value holds an address.
};

std::vector<ModuleVariable> ModuleVariables(const ElfFile& cubin);

// Returns the paths of the files that the cubin's line information names, if it has any.
std::vector<std::string> SourceFilesOf(const ElfFile& cubin);

// Returns the names of the user's __device__ variables, including static variables of functions.
std::vector<std::string> DeviceVariables(const ElfFile& cubin);

}  // namespace warpsweep
