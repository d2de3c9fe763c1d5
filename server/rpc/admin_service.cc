#include <spdlog/spdlog.h>

#include <algorithm>
#include <fstream>

#include "core/error.h"
#include "core/hash.h"
#include "core/results/result.h"
#include "core/text.h"
#include "db/database.h"
#include "db/tokens.h"
#include "os/paths.h"
#include "proto/channel.h"
#include "server/rpc/services.h"
#include "server/store/page.h"

namespace warpsweep {
namespace {

constexpr size_t kMaxTokenNameBytes = 64;

void ChangeTokens(Writers& writers, Access& access, Store::Change change) {
  const absl::MutexLock turn(&writers.token_changes);
  std::map<std::string, v1::Token> in_force;
  writers.store.Write([&](db::Connection& db) {
    change(db);
    in_force = db::TokensInForce(db);
  });
  access.SetTokens(in_force);
}

v1::CreateTokenResponse CreateToken(Writers& writers, Access& access,
                                    const v1::CreateTokenRequest& request) {
  CheckNewToken(request);
  v1::CreateTokenResponse response;
  v1::Token& token = *response.mutable_token();
  token.set_name(request.name());
  token.set_role(request.role());
  response.set_secret(Access::NewSecret());
  ChangeTokens(writers, access,
               [&](db::Connection& db) { db::AddToken(db, token, Sha256(response.secret())); });
  spdlog::info("token {} is added, with the role {}", token.name(), Word(token.role()));
  return response;
}

v1::RevokeTokenResponse RevokeToken(Writers& writers, Access& access, const std::string& name) {
  v1::RevokeTokenResponse response;
  ChangeTokens(writers, access,
               [&](db::Connection& db) { *response.mutable_token() = db::RevokeToken(db, name); });
  spdlog::info("token {} is revoked", response.token().name());
  return response;
}

v1::ListTokensResponse ListTokens(Readers& readers, const v1::ListTokensRequest& request) {
  const Page page(request.page_size(), request.page_token());
  std::vector<v1::Token> tokens = readers.Read(
      [&](db::Connection& db) { return db::ListTokens(db, page.token, page.size + 1); });
  v1::ListTokensResponse response;
  if (tokens.size() > page.size) {
    tokens.pop_back();
    response.set_next_page_token(std::to_string(page.token + page.size));
  }
  response.mutable_tokens()->Assign(tokens.begin(), tokens.end());
  return response;
}

void SendBackup(const std::string& database, RpcCall& call) {
  call.ReadOne<v1::BackupRequest>();
  if (!std::filesystem::exists(database))
    throw BadInput("there is no database {} to back up", database);
  std::ifstream copy;
  {
    // The copy lies beside the database, since a temporary folder may be in memory. The open file
    // outlives its name, so nothing is left however the transfer ends.
    const TempFolder folder(std::filesystem::absolute(database).parent_path());
    db::CopyTo(*db::Open(database, false), folder.path() / "copy");
    copy.open(folder.path() / "copy", std::ios::binary);
  }
  v1::BackupResponse part;
  do {
    std::string& data = *part.mutable_data();
    data.resize(kChunkBytes);
    data.resize(copy.read(data.data(), kChunkBytes).gcount());
  } while (call.Write(part) && copy);
  if (!copy.eof()) throw Failed("the copy of {} could not be sent whole", database);
}

}  // namespace

void CheckNewToken(const v1::CreateTokenRequest& request) {
  const std::string& name = request.name();
  const auto plain = [](char c) { return IsWordPart(c) || c == '-' || c == '.' || c == '@'; };
  if (name.empty() || name.size() > kMaxTokenNameBytes || !std::ranges::all_of(name, plain)) {
    throw BadInput("{} cannot name a token; use up to {} letters, digits, _, -, . and @",
                   Quote(name), kMaxTokenNameBytes);
  }
  if (request.role() == v1::ROLE_UNSPECIFIED || !v1::Role_IsValid(request.role())) {
    throw BadInput("a token needs a role: reader, submitter, worker, compiler or admin");
  }
}

void AddAdminMethods(RpcService& service, const Backend& backend, Access& access) {
  constexpr CallRule kAdmin{v1::ROLE_ADMIN};
  service.Unary<v1::CreateTokenRequest>(
      kAdmin, [&](const auto& request) { return CreateToken(backend.Writing(), access, request); });
  service.Unary<v1::ListTokensRequest>(
      kAdmin, [&](const auto& request) { return ListTokens(*backend.readers, request); });
  service.Unary<v1::RevokeTokenRequest>(kAdmin, [&](const auto& request) {
    return RevokeToken(backend.Writing(), access, request.name());
  });
  service.Streaming<v1::BackupRequest>(
      {v1::ROLE_ADMIN, CallRule::Kind::kDownload},
      [&](RpcCall& call) { SendBackup(backend.readers->database(), call); });
}

}  // namespace warpsweep
