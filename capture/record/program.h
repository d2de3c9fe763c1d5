#pragma once

#include <csignal>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace warpsweep::capture {

// Runs the user's program as a shell would: on the same terminal, with the same open files, and
// with the signals that this process gets. Make it before any other thread.
class UserProgram {
 public:
  UserProgram();
  UserProgram(const UserProgram&) = delete;
  UserProgram& operator=(const UserProgram&) = delete;
  ~UserProgram();

  // Returns the wait status, once the program has ended. `variables` are added to its environment.
  // Throws bad input if it cannot be started.
  int Run(const std::vector<std::string>& command,
          const std::map<std::string, std::string>& variables, bool output_to_errors);

  // Waits for `done`, or for a signal. Returns whether `done` holds.
  bool Await(const std::function<bool()>& done, double seconds);

 private:
  sigset_t caught_{};
  sigset_t before_{};
};

// Returns a wait status as a shell's exit code.
int ExitCodeOf(int status);

// If a signal has ended the program, it ends this process too, without a core file.
void PassOnSignal(int status);

}  // namespace warpsweep::capture
