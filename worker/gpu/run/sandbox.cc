#include "worker/gpu/run/sandbox.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstddef>

#include "os/descriptor.h"

namespace warpsweep {
namespace {

constexpr uint64_t kRead = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr uint64_t kFirstAbi = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1;
constexpr uint64_t kTruncate = uint64_t{1} << 14;  // Older headers lack this right of ABI 3.
constexpr uint64_t kOfFiles = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE |
                              LANDLOCK_ACCESS_FS_EXECUTE | kTruncate;

#ifdef __aarch64__
constexpr uint32_t kOwnArch = AUDIT_ARCH_AARCH64;
#else
constexpr uint32_t kOwnArch = AUDIT_ARCH_X86_64;
#endif
constexpr uint32_t kX32Calls = 0x40000000;
constexpr int kFchmodat2 = 452;  // Older headers lack it.

bool Allow(const Descriptor& rules, const std::filesystem::path& path, uint64_t access) {
  std::error_code ignored;
  const Descriptor opened(open(path.c_str(), O_PATH | O_CLOEXEC));
  const landlock_path_beneath_attr rule{
      .allowed_access = std::filesystem::is_directory(path, ignored) ? access : access & kOfFiles,
      .parent_fd = opened.get()};
  return syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

// Builds a seccomp program that allows every call of this architecture unless it is forbidden.
class CallFilter {
 public:
  CallFilter() {
    Load(offsetof(seccomp_data, arch));
    code_.push_back({BPF_JMP | BPF_JEQ | BPF_K, 1, 0, kOwnArch});
    Refuse(EPERM);
    Load(offsetof(seccomp_data, nr));
    code_.push_back({BPF_JMP | BPF_JGE | BPF_K, 0, 1, kX32Calls});
    Refuse(EPERM);
  }

  void Forbid(std::initializer_list<int> calls, int error = EPERM) {
    for (const int call : calls) {
      code_.push_back({BPF_JMP | BPF_JEQ | BPF_K, 0, 1, static_cast<uint32_t>(call)});
      Refuse(error);
    }
  }

  // `test` is BPF_JEQ or BPF_JSET, and applies to the call's first argument.
  void ForbidUnless(int call, uint16_t test, uint32_t value) {
    code_.push_back({BPF_JMP | BPF_JEQ | BPF_K, 0, 4, static_cast<uint32_t>(call)});
    Load(offsetof(seccomp_data, args));
    code_.push_back({static_cast<uint16_t>(BPF_JMP | test | BPF_K), 1, 0, value});
    Refuse(EPERM);
    Return(SECCOMP_RET_ALLOW);
  }

  // systemd's usual filter allows only prctl, which cannot reach other threads.
  bool Install(bool all_threads) {
    Return(SECCOMP_RET_ALLOW);
    const sock_fprog program{static_cast<uint16_t>(code_.size()), code_.data()};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return false;
    if (!all_threads) return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) == 0;
  }

  // An io_uring can open sockets without any of the other calls.
  void ForbidSockets() {
    Forbid({SYS_socket, SYS_connect, SYS_bind, SYS_listen, SYS_io_uring_setup});
  }

 private:
  void Load(uint32_t offset) { code_.push_back({BPF_LD | BPF_W | BPF_ABS, 0, 0, offset}); }
  void Return(uint32_t verdict) { code_.push_back({BPF_RET | BPF_K, 0, 0, verdict}); }
  void Refuse(int error) { Return(SECCOMP_RET_ERRNO | static_cast<uint32_t>(error)); }

  std::vector<sock_filter> code_;
};

}  // namespace

bool ConfineTo(const Reach& reach) {
  const long abi =
      syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  const uint64_t all = kFirstAbi | (abi >= 3 ? kTruncate : 0);
  const landlock_ruleset_attr handled{.handled_access_fs = all};
  const Descriptor rules(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  if (!rules || !Allow(rules, reach.writable, all & ~LANDLOCK_ACCESS_FS_EXECUTE)) return false;
  const uint64_t change = kRead | LANDLOCK_ACCESS_FS_WRITE_FILE | (all & kTruncate);
  for (const auto& path : reach.readable) Allow(rules, path, kRead);
  for (const auto& path : reach.runnable) Allow(rules, path, kRead | LANDLOCK_ACCESS_FS_EXECUTE);
  for (const auto& path : reach.changeable) Allow(rules, path, change);
  Allow(rules, "/etc/ld.so.cache", kRead);
  Allow(rules, "/dev/null", change);
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         syscall(SYS_landlock_restrict_self, rules.get(), 0) == 0;
}

bool ForbidNetwork() {
  CallFilter filter;
  filter.ForbidSockets();
  return filter.Install(false);
}

bool ForbidMeddling() {
  CallFilter filter;
  filter.ForbidSockets();
  // A datagram socket of a pair can send to any named socket.
  filter.Forbid({SYS_execve,     SYS_execveat,         SYS_socketpair,
                 SYS_ptrace,     SYS_process_vm_readv, SYS_process_vm_writev,
                 SYS_pidfd_open, SYS_pidfd_getfd,      SYS_pidfd_send_signal,
                 SYS_tkill,      SYS_rt_sigqueueinfo,  SYS_rt_tgsigqueueinfo,
                 SYS_setsid,     SYS_setpgid,          SYS_unshare,
                 SYS_setns,      SYS_keyctl,           SYS_request_key,
                 SYS_add_key,    SYS_truncate,         SYS_fchmod,
                 SYS_fchmodat,   kFchmodat2,           SYS_fchown,
                 SYS_fchownat,   SYS_setrlimit});
#ifdef SYS_fork
  filter.Forbid({SYS_fork, SYS_vfork, SYS_chmod, SYS_chown, SYS_lchown});
#endif
  // A filter cannot read the flags of clone3, and the C library falls back on clone without it.
  filter.Forbid({SYS_clone3}, ENOSYS);
  filter.ForbidUnless(SYS_clone, BPF_JSET, CLONE_THREAD);
  filter.ForbidUnless(SYS_prlimit64, BPF_JEQ, 0);
  for (const int call : {SYS_kill, SYS_tgkill})
    filter.ForbidUnless(call, BPF_JEQ, static_cast<uint32_t>(getpid()));
  return filter.Install(true);
}

}  // namespace warpsweep
