#include "worker/gpu/sandbox.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "os/descriptor.h"

namespace warpsweep {
namespace {

constexpr uint64_t kRead = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr uint64_t kEverything =
    (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1;  // Of Landlock's first ABI.

bool Allow(const Descriptor& rules, const std::filesystem::path& folder, uint64_t access) {
  const Descriptor opened(open(folder.c_str(), O_PATH | O_CLOEXEC));
  const landlock_path_beneath_attr rule{.allowed_access = access, .parent_fd = opened.get()};
  return syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

}  // namespace

bool ConfineTo(const std::vector<std::filesystem::path>& readable,
               const std::vector<std::filesystem::path>& runnable,
               const std::filesystem::path& writable) {
  const landlock_ruleset_attr handled{.handled_access_fs = kEverything};
  const Descriptor rules(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  bool allowed = rules && Allow(rules, writable, kEverything & ~LANDLOCK_ACCESS_FS_EXECUTE);
  for (const auto& folder : readable) allowed = allowed && Allow(rules, folder, kRead);
  for (const auto& folder : runnable) Allow(rules, folder, kRead | LANDLOCK_ACCESS_FS_EXECUTE);
  Allow(rules, "/etc/ld.so.cache", LANDLOCK_ACCESS_FS_READ_FILE);
  Allow(rules, "/dev/null", LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE);
  return allowed && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         syscall(SYS_landlock_restrict_self, rules.get(), 0) == 0;
}

}  // namespace warpsweep
