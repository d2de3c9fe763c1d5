#include <spdlog/spdlog.h>

#include <algorithm>
#include <fstream>

#include "core/error.h"
#include "core/hash.h"
#include "core/result.h"
#include "core/text.h"
#include "db/database.h"
#include "db/tokens.h"
#include "os/paths.h"
#include "proto/channel.h"
#include "server/results.h"
#include "server/scheduler.h"
#include "server/services.h"
#include "warpsweep/v1/admin_service.grpc.pb.h"

namespace warpsweep {
namespace {

using grpc::ServerContext;
using grpc::Status;

constexpr size_t kMaxTokenNameBytes = 64;

class AdminService : public v1::AdminService::Service {
 public:
  AdminService(Door door, std::string database, Scheduler* scheduler, Access& access)
      : door_(door), database_(std::move(database)), scheduler_(scheduler), access_(access) {}

  Status CreateToken(ServerContext* context, const v1::CreateTokenRequest* request,
                     v1::CreateTokenResponse* response) override {
    return door_.Run(context, v1::ROLE_ADMIN, [&] {
      CheckNewToken(*request);
      v1::Token& token = *response->mutable_token();
      token.set_name(request->name());
      token.set_role(request->role());
      response->set_secret(Access::NewSecret());
      Change([&](db::Connection& db) { db::AddToken(db, token, Sha256(response->secret())); });
      spdlog::info("token {} is added, with the role {}", token.name(), Word(token.role()));
    });
  }

  Status ListTokens(ServerContext* context, const v1::ListTokensRequest* request,
                    v1::ListTokensResponse* response) override {
    return door_.Run(context, v1::ROLE_ADMIN, [&] {
      const Page page(request->page_size(), request->page_token());
      std::vector<v1::Token> tokens =
          db::ListTokens(*db::Open(database_, false), page.token, page.size + 1);
      if (tokens.size() > page.size) {
        tokens.pop_back();
        response->set_next_page_token(std::to_string(page.token + page.size));
      }
      response->mutable_tokens()->Assign(tokens.begin(), tokens.end());
    });
  }

  Status RevokeToken(ServerContext* context, const v1::RevokeTokenRequest* request,
                     v1::RevokeTokenResponse* response) override {
    return door_.Run(context, v1::ROLE_ADMIN, [&] {
      Change([&](db::Connection& db) {
        *response->mutable_token() = db::RevokeToken(db, request->name());
      });
      spdlog::info("token {} is revoked", response->token().name());
    });
  }

  Status Backup(ServerContext* context, const v1::BackupRequest*,
                grpc::ServerWriter<v1::BackupResponse>* writer) override {
    return door_.Run(context, v1::ROLE_ADMIN, [&] {
      if (!std::filesystem::exists(database_))
        throw BadInput("there is no database {} to back up", database_);
      std::ifstream copy;
      {
        // Beside the database, since a temporary folder may be in memory. The open file outlives
        // its name, so nothing is left however the transfer ends.
        const TempFolder folder(std::filesystem::absolute(database_).parent_path());
        db::CopyTo(*db::Open(database_, false), folder.path() / "copy");
        copy.open(folder.path() / "copy", std::ios::binary);
      }
      v1::BackupResponse part;
      do {
        std::string& data = *part.mutable_data();
        data.resize(kChunkBytes);
        data.resize(copy.read(data.data(), kChunkBytes).gcount());
      } while (writer->Write(part) && copy);
      if (!copy.eof()) throw Failed("the copy of {} could not be sent whole", database_);
    });
  }

 private:
  void Change(const std::function<void(db::Connection&)>& change) {
    if (scheduler_ == nullptr) throw Failed("this coordinator only reads");
    scheduler_->Use([&](db::Connection& db) {
      change(db);
      access_.SetTokens(db::TokensInForce(db));
    });
  }

  const Door door_;
  const std::string database_;
  Scheduler* const scheduler_;
  Access& access_;
};

}  // namespace

void CheckNewToken(const v1::CreateTokenRequest& request) {
  const std::string& name = request.name();
  const auto plain = [](char c) { return IsWordPart(c) || c == '-' || c == '.' || c == '@'; };
  if (name.empty() || name.size() > kMaxTokenNameBytes || !std::ranges::all_of(name, plain)) {
    throw BadInput("{} cannot name a token; use up to {} letters, digits, _, -, . and @",
                   Quote(name), kMaxTokenNameBytes);
  }
  if (request.role() == v1::ROLE_UNSPECIFIED || !v1::Role_IsValid(request.role())) {
    throw BadInput("a token needs a role: reader, submitter, worker or admin");
  }
}

std::unique_ptr<grpc::Service> MakeAdminService(Door door, std::string database,
                                                Scheduler* scheduler, Access& access) {
  return std::make_unique<AdminService>(door, std::move(database), scheduler, access);
}

}  // namespace warpsweep
