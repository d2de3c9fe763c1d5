#include "db/database.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>

#include "core/error.h"
#include "core/text.h"
#include "os/paths.h"

namespace warpsweep::db {
namespace {

constexpr uint64_t kApplicationId = 0x57535750;  // This spells "WSWP".

// Returns 0 for an empty database. Throws for a foreign or newer database.
size_t CheckedVersion(Connection& connection, size_t newest) {
  const uint64_t application = connection.Run("PRAGMA application_id");
  const uint64_t version = connection.Run("PRAGMA user_version");
  const bool empty =
      application == 0 && version == 0 && connection.Run("SELECT count(*) FROM sqlite_schema") == 0;
  if (!empty && application != kApplicationId) {
    throw BadInput("{} is not a warpsweep database; name another file with --db",
                   connection.path());
  }
  if (version > newest) {
    throw BadInput(
        "{} is from a newer warpsweep: it has version {}, and this one reads up to {}; "
        "upgrade warpsweep",
        connection.path(), version, newest);
  }
  return version;
}

bool CanWrite(const std::filesystem::path& path) {
  return faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0;
}

// SQLite opens the file, since closing a descriptor of our own would drop this process's locks.
bool HasWalHeader(const std::filesystem::path& file) {
  return Connection(file.string(), Connection::Mode::kFrozen).HasWalHeader();
}

// The files that SQLite keeps beside a database belong to whoever makes them. So only the owner
// may make them for reading: a colleague's would lock the owner out.
Connection::Mode ModeForReading(const std::filesystem::path& file) {
  std::error_code ignored;
  const std::filesystem::path real = std::filesystem::weakly_canonical(file, ignored);
  struct stat status{};
  const bool writable = CanWrite(real) && CanWrite(real.parent_path());
  const bool logged = std::filesystem::exists(real.string() + "-wal", ignored);
  if (writable && (logged || (stat(real.c_str(), &status) == 0 && status.st_uid == geteuid())))
    return Connection::Mode::kWrite;
  return logged || !HasWalHeader(real) ? Connection::Mode::kRead : Connection::Mode::kFrozen;
}

}  // namespace

std::unique_ptr<Connection> Open(const std::string& path, bool create,
                                 std::span<const EmbeddedFile> migrations) {
  namespace fs = std::filesystem;
  // An absolute path is never taken for a URI or for ":memory:".
  std::error_code error;
  const fs::path file = fs::absolute(path, error);
  const bool exists = fs::exists(file, error);
  // SQLite would take a file of one byte for an empty database, and overwrite it.
  if (exists && (!fs::is_regular_file(file, error) || fs::file_size(file, error) == 1)) {
    throw BadInput("{} is not a warpsweep database; name another file with --db", path);
  }
  if (create) fs::create_directories(file.parent_path(), error);
  const bool blank = !create && (!exists || fs::is_empty(file, error));
  if (create && exists && !CanWrite(file))
    throw BadInput("{} is read-only for you; name another file with --db", path);
  auto connection = std::make_unique<Connection>(
      blank ? ":memory:" : file.string(),
      create || blank ? Connection::Mode::kCreate : ModeForReading(file));

  const bool current = [&] {
    const Transaction snapshot(*connection, Transaction::Kind::kRead);
    return CheckedVersion(*connection, migrations.size()) == migrations.size();
  }();
  // With FULL, an acknowledged result outlives a power cut too.
  connection->RunScript("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
  // Data that a user removes must not stay in the file's free pages.
  connection->RunScript("PRAGMA secure_delete = ON");
  // Reports rewrite the same index pages, which rarer checkpoints copy and flush fewer times.
  if (create) connection->RunScript("PRAGMA wal_autocheckpoint = 8000; PRAGMA cache_size = -16000");
  if (create || !current) {
    // A write-ahead log's index is shared memory, which other machines would not see.
    if (IsOnNetwork(file)) {
      connection->RunScript("PRAGMA journal_mode = DELETE");
    } else {
      connection->EnterWalMode();
    }
  }
  if (!current) {
    Transaction transaction(*connection);
    // The version is read again, since another process may have migrated the file meanwhile.
    for (const EmbeddedFile& step :
         migrations.subspan(CheckedVersion(*connection, migrations.size()))) {
      connection->RunScript(std::string(step.text));
    }
    connection->RunScript(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                      kApplicationId, migrations.size()));
    transaction.Commit();
  }
  return connection;
}

void CheckIntegrity(Connection& db) {
  Query check = db.Select("PRAGMA quick_check(1)");
  if (check.Step() && check.Text(0) == "ok") return;
  throw Failed("{} is damaged ({}); restore it from a backup", db.path(),
               OneLine(check.Text(0), 200));
}

void CopyTo(Connection& db, const std::string& path) {
  db.Run("VACUUM INTO ?", std::filesystem::absolute(path).string());
}

bool IsEarlierCopy(const std::string& older, const std::string& newer) {
  Connection then(std::filesystem::absolute(older), Connection::Mode::kWrite);
  Connection now(std::filesystem::absolute(newer), Connection::Mode::kWrite);
  if (then.Run("PRAGMA application_id") != kApplicationId) return false;
  // A copy leaves WAL mode, and enters it again only to be written to.
  if (Query mode = then.Select("PRAGMA journal_mode"); mode.Step() && mode.Text(0) == "wal")
    return false;
  // Each coordinator notes its start, and that tells one database's past from another's.
  const uint64_t epoch = then.Run("SELECT max(id) FROM epochs");
  constexpr const char* kStart = "SELECT started FROM epochs WHERE id = ?";
  if (then.Run(kStart, epoch) != now.Run(kStart, epoch)) return false;
  constexpr std::array kGrowing{"SELECT max(id) FROM jobs",
                                "SELECT max(id) FROM winners",
                                "SELECT sum(evaluated) FROM searches",
                                "SELECT max(id) FROM runs",
                                "SELECT max(id) FROM tokens",
                                "SELECT sum(sha256 IS NULL) FROM tokens"};
  return std::ranges::all_of(kGrowing,
                             [&](const char* sql) { return then.Run(sql) <= now.Run(sql); });
}

int64_t Now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

}  // namespace warpsweep::db
