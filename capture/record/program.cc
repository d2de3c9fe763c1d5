#include "capture/record/program.h"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "core/error.h"
#include "core/text.h"
#include "os/clock.h"

namespace warpsweep::capture {
namespace {

std::vector<char*> WordPointers(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

UserProgram::UserProgram() {
  sigemptyset(&caught_);
  for (const int signal : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2})
    sigaddset(&caught_, signal);
  pthread_sigmask(SIG_BLOCK, &caught_, &before_);
}

UserProgram::~UserProgram() {
  // What is still pending was meant for the program.
  for (constexpr timespec kNow{}; sigtimedwait(&caught_, nullptr, &kNow) > 0;) {
  }
  pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

int UserProgram::Run(const std::vector<std::string>& command,
                     const std::map<std::string, std::string>& variables, bool output_to_errors) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains(std::string(*entry, std::strcspn(*entry, "="))))
      environment.emplace_back(*entry);
  }
  for (const auto& [name, value] : variables)
    environment.push_back(fmt::format("{}={}", name, value));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output_to_errors) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &before_);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, the program's status would be lost.
  pid_t pid = 0;
  std::vector<std::string> words = command;
  const int error = posix_spawnp(&pid, words.front().c_str(), &actions, &attributes,
                                 WordPointers(words).data(), WordPointers(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw BadInput("cannot start {}: {}", Quote(command.front()), std::strerror(error));
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on the size of files then shows as a failed write.

  int status = 0;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&caught_, &info);
    // What the terminal sends has reached the program already.
    if (signal > 0 && signal != SIGCHLD && info.si_code != SI_KERNEL) kill(pid, signal);
  }
  return status;
}

bool UserProgram::Await(const std::function<bool()>& done, double seconds) {
  constexpr timespec kGlance{.tv_nsec = 10'000'000};
  for (const double end = SteadySeconds() + seconds; !done() && SteadySeconds() < end;) {
    if (const int signal = sigtimedwait(&caught_, nullptr, &kGlance);
        signal > 0 && signal != SIGCHLD)
      break;
  }
  return done();
}

int ExitCodeOf(int status) {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void PassOnSignal(int status) {
  if (!WIFSIGNALED(status)) return;
  std::fflush(nullptr);
  constexpr rlimit kNone{};
  setrlimit(RLIMIT_CORE, &kNone);
  std::signal(WTERMSIG(status), SIG_DFL);
  raise(WTERMSIG(status));
}

}  // namespace warpsweep::capture
