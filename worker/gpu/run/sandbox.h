#pragma once

#include <filesystem>
#include <vector>

// These functions take rights from this process for good. Each returns false if the kernel cannot.
namespace warpsweep {

// Lists files and folders. A missing path is skipped, except that `writable` must exist.
struct Reach {
  std::vector<std::filesystem::path> readable;
  std::vector<std::filesystem::path> runnable;
  std::vector<std::filesystem::path> changeable;  // Files here can be written, but not created.
  std::filesystem::path writable;
};

// Confines the calling thread, and the threads and processes that it starts, with Landlock. A
// compiler would otherwise read any file that a source includes, and print its lines in the log.
// Other processes' memory and environment also become unreadable.
bool ConfineTo(const Reach& reach);

// With seccomp, keeps the calling thread and its children from opening or connecting a socket.
bool ForbidNetwork();

// With seccomp, keeps all threads from the network, from starting a process, from signalling or
// tracing another, and from changing the mode or the owner of a file.
bool ForbidMeddling();

}  // namespace warpsweep
