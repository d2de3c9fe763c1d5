#include "db/tokens.h"

#include <google/protobuf/util/time_util.h>

#include "core/error.h"
#include "core/text.h"
#include "db/database.h"

namespace warpsweep::db {

using google::protobuf::util::TimeUtil;

void AddToken(Connection& db, v1::Token& token, const std::string& sha256) {
  *token.mutable_create_time() = TimeUtil::MicrosecondsToTimestamp(Now());
  if (db.Run("INSERT OR IGNORE INTO tokens (name, sha256, body) VALUES (?, ?, ?) RETURNING id",
             token.name(), sha256, token) == 0) {
    throw BadInput("there is a token {} already; revoke it, or choose another name",
                   Quote(token.name()));
  }
}

v1::Token RevokeToken(Connection& db, const std::string& name) {
  for (auto [sha256, token] : TokensInForce(db)) {
    if (token.name() != name) continue;
    *token.mutable_revoke_time() = TimeUtil::MicrosecondsToTimestamp(Now());
    db.Run("UPDATE tokens SET sha256 = NULL, body = ? WHERE sha256 = ?", token, sha256);
    return token;
  }
  throw NotFound("no token {} is in force; `warpsweep token list` shows them", Quote(name));
}

std::map<std::string, v1::Token> TokensInForce(Connection& db) {
  std::map<std::string, v1::Token> tokens;
  Query query = db.Select("SELECT sha256, body FROM tokens WHERE sha256 IS NOT NULL");
  while (query.Step()) tokens[query.Text(0)] = query.Parse<v1::Token>(1);
  return tokens;
}

std::vector<v1::Token> ListTokens(Connection& db, uint64_t offset, size_t limit) {
  std::vector<v1::Token> tokens;
  Query query = db.Select("SELECT body FROM tokens ORDER BY id LIMIT ? OFFSET ?", limit, offset);
  while (query.Step()) tokens.push_back(query.Parse<v1::Token>(0));
  return tokens;
}

}  // namespace warpsweep::db
