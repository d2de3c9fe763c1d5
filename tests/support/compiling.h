#pragma once

#include <csignal>
#include <fstream>
#include <set>

#include "os/paths.h"
#include "tests/support/variants.h"
#include "worker/gpu/gpu_device.h"

namespace warpsweep {

inline std::filesystem::path WorkerProgram() {
  return ProgramPath().parent_path() / "warpsweep-worker";
}

// Those among this process's children.
inline std::set<pid_t> SignalCompilers(int signal) {
  std::set<pid_t> signalled;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream children(task.path() / "children");
    for (pid_t pid = 0; children >> pid;) {
      std::ifstream command("/proc/" + std::to_string(pid) + "/cmdline");
      std::string word;
      std::getline(command, word, '\0');
      if (std::getline(command, word, '\0') && word == "compiler" && kill(pid, signal) == 0)
        signalled.insert(pid);
    }
  }
  return signalled;
}

}  // namespace warpsweep
