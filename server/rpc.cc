#include "server/rpc.h"

#include <grpcpp/server_context.h>

#include "core/error.h"
#include "os/clock.h"

namespace warpsweep {
namespace {

std::pair<grpc::StatusCode, const char*> CodeOf(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::kBadInput:
      return {grpc::INVALID_ARGUMENT, "invalid_argument"};
    case Error::Kind::kNotFound:
      return {grpc::NOT_FOUND, "not_found"};
    case Error::Kind::kUnknownCaller:
      return {grpc::UNAUTHENTICATED, "unauthenticated"};
    case Error::Kind::kDenied:
      return {grpc::PERMISSION_DENIED, "permission_denied"};
    case Error::Kind::kOverLimit:
      return {grpc::RESOURCE_EXHAUSTED, "resource_exhausted"};
    case Error::Kind::kFailed:
      break;
  }
  return {grpc::INTERNAL, "internal"};
}

}  // namespace

v1::Token Door::Admit(std::string_view header, v1::Role needed) const {
  if (access_ != nullptr) return access_->Admit(header, needed, SteadySeconds());
  v1::Token anyone;
  anyone.set_role(v1::ROLE_ADMIN);
  return anyone;
}

v1::Token Door::Admit(const grpc::ServerContext* context, v1::Role needed) const {
  const auto& metadata = context->client_metadata();
  const auto header = metadata.find("authorization");
  return Admit(header == metadata.end()
                   ? std::string_view()
                   : std::string_view(header->second.data(), header->second.size()),
               needed);
}

grpc::Status Door::Run(const grpc::ServerContext* context, v1::Role needed,
                       absl::FunctionRef<void(const v1::Token&)> handler) const {
  try {
    handler(Admit(context, needed));
    metrics_->CountCall("ok");
    return grpc::Status::OK;
  } catch (const std::exception& error) {
    const auto* ours = dynamic_cast<const Error*>(&error);
    const auto [code, word] = CodeOf(ours == nullptr ? Error::Kind::kFailed : ours->kind());
    metrics_->CountCall(word);
    return {code, error.what()};
  }
}

grpc::Status Door::Run(const grpc::ServerContext* context, v1::Role needed,
                       absl::FunctionRef<void()> handler) const {
  return Run(context, needed, [&](const v1::Token& /*caller*/) { handler(); });
}

}  // namespace warpsweep
