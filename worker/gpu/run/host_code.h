#pragma once

#include <cstdint>
#include <filesystem>

// Readies a runner process for a user's launchers.
namespace warpsweep {

// Limits this process's memory, so that a launcher which takes all it can fails and leaves the
// worker alive.
void LimitHostMemory();

// Returns the bytes that count against the limit of LimitHostMemory.
uint64_t HostMemoryInUse();

// Leaves the process only the GPU, the system's and the toolkit's libraries, and the job's own
// `folder`, in which it may write under "scratch". Call this before any thread is started. Throws
// if Landlock is unavailable.
void ConfineFiles(const std::filesystem::path& folder, const std::filesystem::path& libraries);

// Takes the network and other processes out of reach. The driver opens a socket as it starts, so
// call this after the context is made, and before any of the user's code is loaded. Throws if
// seccomp is unavailable.
void ConfineCalls();

}  // namespace warpsweep
