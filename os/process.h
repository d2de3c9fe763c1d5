#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "os/descriptor.h"

namespace google::protobuf {
class MessageLite;
}

namespace warpsweep {

// One end of a socket that carries messages between a parent and its child. Not thread-safe.
class Link {
 public:
  enum class Outcome : uint8_t { kReceived, kClosed, kTimedOut };

  explicit Link(Descriptor socket = Descriptor()) : socket_(std::move(socket)) {}

  // In a child: its end. When the parent is gone, however it went, `on_orphaned` runs on another
  // thread and the process then exits, even if it is stuck in a library.
  static Link ToParent(const std::function<void()>& on_orphaned = {});

  // False if the other end has closed.
  bool Send(const google::protobuf::MessageLite& message);

  // Waits up to `seconds` for the start of a message, or for the other end to close.
  bool Readable(double seconds) const;

  // Without `seconds`, it waits for as long as it takes.
  Outcome Receive(google::protobuf::MessageLite& message, std::optional<double> seconds = {});

 private:
  Outcome Read(void* data, size_t size, std::optional<double> deadline);

  Descriptor socket_;
};

// A child process, which is killed with its owner. It has a process group of its own, so Ctrl-C
// reaches only the parent. Not thread-safe.
class Process {
 public:
  struct Options {
    std::vector<std::string> command;  // The program's path first. No shell is involved.
    std::optional<std::vector<std::string>> environment;  // NAME=VALUE. Absent: the parent's.
    bool own_group = true;  // Without one, it is killed along with this process's group.
    std::string output;     // A file for standard output. Empty: it goes to standard error.
    std::string errors;     // A file for standard error. Empty: the parent's.
  };

  explicit Process(const Options& options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  Link& link() { return link_; }
  pid_t pid() const { return pid_; }

  // SIGKILL goes to its whole group.
  void Signal(int signal);

  // Its exit code, or 128 plus the signal that ended it. Nothing if it runs on after `seconds`.
  std::optional<int> Wait(double seconds);

  // Ends it if it still runs, and says how it ended: "was killed by signal 9".
  std::string End();

 private:
  pid_t pid_ = 0;
  bool own_group_;
  Link link_;
  std::optional<int> status_;
};

// Replaces this process with `command`.
[[noreturn]] void Exec(const std::vector<std::string>& command);

}  // namespace warpsweep
