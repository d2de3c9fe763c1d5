#include "os/process.h"

#include <fcntl.h>
#include <google/protobuf/message_lite.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstring>
#include <thread>

#include "core/error.h"
#include "os/clock.h"

namespace warpsweep {
namespace {

constexpr int kParentFd = 3;
constexpr int kSignalled = 128;
constexpr uint32_t kMaxLinkBytes = 1U << 30;

std::vector<char*> Argv(const std::vector<std::string>& command) {
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  return argv;
}

}  // namespace

Link Link::ToParent(const std::function<void()>& on_orphaned) {
  fcntl(kParentFd, F_SETFD, FD_CLOEXEC);
  // PR_SET_PDEATHSIG would not do: it fires when the thread that started the child ends.
  std::thread([on_orphaned] {
    pollfd hangup{.fd = kParentFd, .events = POLLRDHUP};
    while (poll(&hangup, 1, -1) < 0) {
    }
    if (on_orphaned) on_orphaned();
    _exit(0);
  }).detach();
  return Link(Descriptor(fcntl(kParentFd, F_DUPFD_CLOEXEC, 0)));
}

bool Link::Send(const google::protobuf::MessageLite& message) {
  const auto size = static_cast<uint32_t>(message.ByteSizeLong());
  std::string frame(reinterpret_cast<const char*>(&size), sizeof size);
  message.AppendToString(&frame);
  for (size_t sent = 0; sent < frame.size();) {
    const ssize_t count = send(socket_.get(), &frame[sent], frame.size() - sent, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    sent += std::max<ssize_t>(count, 0);
  }
  return true;
}

bool Link::Readable(double seconds) const {
  pollfd readable{.fd = socket_.get(), .events = POLLIN};
  return poll(&readable, 1, static_cast<int>(std::ceil(seconds * 1e3))) > 0;
}

Link::Outcome Link::Read(void* data, size_t size, std::optional<double> deadline) {
  for (size_t got = 0; got < size;) {
    if (deadline && !Readable(std::max(0.0, *deadline - SteadySeconds()))) {
      if (SteadySeconds() >= *deadline) return Outcome::kTimedOut;
      continue;  // A signal cut the wait short.
    }
    const ssize_t count = read(socket_.get(), static_cast<char*>(data) + got, size - got);
    if (count == 0 || (count < 0 && errno != EINTR)) return Outcome::kClosed;
    got += std::max<ssize_t>(count, 0);
  }
  return Outcome::kReceived;
}

Link::Outcome Link::Receive(google::protobuf::MessageLite& message, std::optional<double> seconds) {
  const auto deadline = seconds ? std::optional(SteadySeconds() + *seconds) : std::nullopt;
  uint32_t size = 0;
  Outcome outcome = Read(&size, sizeof size, deadline);
  if (outcome != Outcome::kReceived) return outcome;
  if (size > kMaxLinkBytes) return Outcome::kClosed;
  std::string bytes(size, '\0');
  outcome = Read(bytes.data(), size, deadline);
  if (outcome != Outcome::kReceived) return outcome;
  return message.ParseFromString(bytes) ? Outcome::kReceived : Outcome::kClosed;
}

Process::Process(const Options& options) : own_group_(options.own_group) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Failed("cannot start {}: {}", options.command[0], std::strerror(errno));
  }
  link_ = Link(Descriptor(ends[0]));
  const Descriptor theirs(ends[1]);

  constexpr int kWrite = O_WRONLY | O_CREAT | O_TRUNC;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), kParentFd);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!options.errors.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, options.errors.c_str(), kWrite, 0600);
  }
  if (options.output.empty()) {
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, options.output.c_str(), kWrite, 0600);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, kParentFd + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (own_group_) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  const int error = posix_spawn(&pid_, options.command[0].c_str(), &actions, &attributes,
                                Argv(options.command).data(),
                                options.environment ? Argv(*options.environment).data() : environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Failed("cannot start {}: {}", options.command[0], std::strerror(error));
}

Process::~Process() {
  Signal(SIGKILL);
  // A process that is stuck in the GPU driver may never end, and must not take its owner along.
  Wait(30);
}

void Process::Signal(int signal) {
  if (!status_) kill(signal == SIGKILL && own_group_ ? -pid_ : pid_, signal);
}

std::optional<int> Process::Wait(double seconds) {
  const double end = SteadySeconds() + seconds;
  while (!status_) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) != 0) {
      status_ = WIFSIGNALED(status) ? kSignalled + WTERMSIG(status) : WEXITSTATUS(status);
    } else if (SteadySeconds() >= end) {
      break;
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  return status_;
}

std::string Process::End() {
  if (!Wait(1)) Signal(SIGKILL);
  const int status = Wait(30).value_or(kSignalled + SIGKILL);
  return status > kSignalled ? fmt::format("was killed by signal {}", status - kSignalled)
                             : fmt::format("exited with code {}", status);
}

void Exec(const std::vector<std::string>& command) {
  execv(command[0].c_str(), Argv(command).data());
  throw Failed("cannot start {}: {}", command[0], std::strerror(errno));
}

}  // namespace warpsweep
