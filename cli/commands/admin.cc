#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "cli/client/session.h"
#include "cli/commands/commands.h"
#include "cli/print/output.h"
#include "cli/print/render.h"
#include "cli/print/table.h"
#include "core/results/result.h"
#include "core/text.h"
#include "os/descriptor.h"
#include "os/paths.h"
#include "os/program.h"

namespace warpsweep {
namespace {

struct TokenOptions : ClientFlags {
  std::string name;
  std::string role;
};

struct BackupOptions : ClientFlags {
  std::string output;
};

namespace fs = std::filesystem;

// A write-ahead log that is left beside it would be applied to the copy.
void CheckBackupPath(const BackupOptions& arguments) {
  std::error_code no;
  const std::string& path = arguments.output;
  CheckNotPartOfDatabase(path);
  if (fs::equivalent(path, arguments.database, no) || fs::exists(path + "-wal", no) ||
      !Coordinator::AddressFor(path).empty()) {
    throw BadInput("{} is a database in use; name another file", path);
  }
  if (fs::is_directory(path, no) || !fs::is_directory(fs::absolute(path).parent_path(), no)) {
    throw BadInput("cannot write {}; name a file in a folder that exists", path);
  }
}

void CheckReplaceable(const std::string& path, const fs::path& copy) {
  std::string cause = "is a database, and no earlier backup of this one";
  try {
    if (Coordinator::IsEarlierCopy(path, copy)) return;
  } catch (const Error&) {
    cause = "is a database that cannot be read";
  }
  throw BadInput("{} {}; name another file, or remove it", path, cause);
}

int AddToken(const TokenOptions& arguments) {
  v1::Role role = v1::ROLE_UNSPECIFIED;
  if (!v1::Role_Parse("ROLE_" + absl::AsciiStrToUpper(Trim(arguments.role)), &role)) {
    throw BadInput("unknown role {}; {}", Quote(arguments.role),
                   Suggest(arguments.role, {"reader", "submitter", "worker", "compiler", "admin"}));
  }
  v1::CreateTokenRequest request;
  request.set_name(Printable(Trim(arguments.name), 256));
  request.set_role(role);
  Coordinator::CheckToken(request);
  const v1::CreateTokenResponse made = Session(arguments, Coordinator::Role::kEdit).Call(request);
  Print(arguments.json ? JsonText(made) : made.secret() + "\n");
  Say("Keep this token: it cannot be shown again.");
  return kExitDone;
}

int ListTokens(const ClientFlags& arguments) {
  const auto list =
      Session(arguments, Coordinator::Role::kRead)
          .List(v1::ListTokensRequest(), UINT32_MAX, [](auto& all) { return all.tokens_size(); });
  std::vector<Row> rows{{"name", "role", "created", "revoked"}};
  for (const v1::Token& token : list.tokens()) {
    rows.push_back({token.name(), Word(token.role()), TimeText(token.create_time()),
                    token.has_revoke_time() ? TimeText(token.revoke_time()) : ""});
  }
  const std::string text = list.tokens().empty() ? "There are no tokens.\n" : Table(rows);
  Print(arguments.json ? JsonText(list) : text);
  return kExitDone;
}

int RevokeToken(const TokenOptions& arguments) {
  RequireDatabase(arguments, "token");
  v1::RevokeTokenRequest request;
  request.set_name(Printable(Trim(arguments.name), 256));
  const v1::Token token = Session(arguments, Coordinator::Role::kEdit).Call(request).token();
  Print(arguments.json ? JsonText(token) : fmt::format("Token {} is revoked.\n", token.name()));
  return kExitDone;
}

int Backup(const BackupOptions& arguments) {
  CheckBackupPath(arguments);
  const bool replaces = IsDatabase(arguments.output);
  Session session(arguments, Coordinator::Role::kRead);
  uint64_t bytes = 0;
  // The last backup stays until this one is whole and on the disk, also behind a link.
  ReplaceFile(fs::weakly_canonical(arguments.output), [&](const fs::path& part) {
    const Descriptor file(open(part.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    if (!file) return false;
    session.Backup([&](std::string_view data) {
      bytes += data.size();
      while (!data.empty()) {
        const ssize_t written = write(file.get(), data.data(), data.size());
        if (written <= 0)
          throw Failed("cannot write {}: {}", arguments.output, std::strerror(errno));
        data.remove_prefix(written);
      }
    });
    if (fsync(file.get()) != 0) return false;
    if (replaces) CheckReplaceable(arguments.output, part);
    return true;
  });
  SayWritten(arguments.json, arguments.output, "bytes", bytes);
  return kExitDone;
}

}  // namespace

void DeclareAdmin(Commands& commands) {
  commands.Add({kServiceGroup, "backup", "Copy the database, while jobs go on",
                "warpsweep backup fleet-copy.db"},
               Backup, [](Command& command, BackupOptions& o) {
                 command.Option("file", "FILE", o.output, "To restore it, serve it with --db",
                                true);
               });
  Commands token = commands.AddParent({kServiceGroup, "token", "Add, list or revoke tokens"});
  token.Add({kSubcommands, "add", "Print a new token, once",
             "warpsweep token add ci --role submitter > ci.token"},
            AddToken, [](Command& command, TokenOptions& o) {
              command.Option("name", "NAME", o.name, "Whose it is", true)
                  .Option("--role", "ROLE", o.role, "reader, submitter, worker, compiler or admin",
                          true);
            });
  token.Add({kSubcommands, "list", "List tokens, without their secrets", "warpsweep token list"},
            ListTokens);
  token.Add({kSubcommands, "revoke", "End a token at once", "warpsweep token revoke ci"},
            RevokeToken, [](Command& command, TokenOptions& o) {
              command.Option("name", "NAME", o.name, "As it was added", true);
            });
}

}  // namespace warpsweep
