#include "server/rpc/guard.h"

#include <array>

#include "core/error.h"
#include "core/interrupt.h"
#include "core/wire.h"

namespace warpsweep {
namespace {

struct KindLimit {
  int most;
  const char* what;
};

// These are in the order of CallRule::Kind.
constexpr std::array<KindLimit, 4> kKindLimits{
    {{256, "calls"}, {16, "uploads"}, {16, "exports and backups"}, {2048, "watches"}}};

struct Outcome {
  grpc::StatusCode code;
  const char* word;
  std::optional<Error::Kind> kind;
};

constexpr std::array<Outcome, 8> kOutcomes{{
    {grpc::OK, "ok"},
    {grpc::INVALID_ARGUMENT, "invalid_argument", Error::Kind::kBadInput},
    {grpc::NOT_FOUND, "not_found", Error::Kind::kNotFound},
    {grpc::UNAUTHENTICATED, "unauthenticated", Error::Kind::kUnknownCaller},
    {grpc::PERMISSION_DENIED, "permission_denied", Error::Kind::kDenied},
    {grpc::RESOURCE_EXHAUSTED, "resource_exhausted", Error::Kind::kOverLimit},
    {grpc::INTERNAL, "internal", Error::Kind::kFailed},
    {grpc::UNAVAILABLE, "unavailable"},
}};

}  // namespace

RpcGuard::Pass RpcGuard::Admit(std::string_view header, const CallRule& rule) {
  Pass pass;
  pass.caller.set_role(v1::ROLE_ADMIN);
  // One spec may bring thousands of headers, so uploads are limited only in how many run at once.
  const bool counted = rule.kind != CallRule::Kind::kUpload;
  if (access_ != nullptr)
    pass.caller =
        access_->Admit(header, rule.role, counted ? std::optional(clock_.Steady()) : std::nullopt);
  if (IsWorkerRole(rule.role)) return pass;
  const KindLimit& limit = kKindLimits.at(static_cast<size_t>(rule.kind));
  const absl::MutexLock lock(&mutex_);
  int& count = under_way_[{pass.caller.name(), rule.kind}];
  if (count == limit.most) {
    throw Error(Error::Kind::kOverLimit,
                fmt::format("a caller can have at most {} {} under way; wait for some to end",
                            limit.most, limit.what));
  }
  ++count;
  pass.place = Share(nullptr, [this, &count](void* /*nothing*/) {
    const absl::MutexLock releasing(&mutex_);
    --count;
  });
  return pass;
}

void RpcGuard::Recheck(std::string_view header, v1::Role role) const {
  if (access_ != nullptr) access_->Admit(header, role, std::nullopt);
}

RpcGuard::Share RpcGuard::ReserveMemory(uint64_t bytes) {
  const absl::MutexLock lock(&mutex_);
  while (reserved_bytes_ + bytes > kMaxParsedBytes) {
    InterruptScope::ThrowIfInterrupted();
    memory_freed_.WaitWithTimeout(&mutex_, absl::Milliseconds(100));
  }
  reserved_bytes_ += bytes;
  return {nullptr, [this, bytes](void* /*nothing*/) {
            const absl::MutexLock releasing(&mutex_);
            reserved_bytes_ -= bytes;
            memory_freed_.SignalAll();
          }};
}

grpc::Status RpcGuard::Run(absl::FunctionRef<void()> handler) const {
  try {
    const InterruptScope scope(stopping_.get_token());
    handler();
    return grpc::Status::OK;
  } catch (const Interrupted&) {
    return {grpc::UNAVAILABLE, "the coordinator is stopping"};
  } catch (const Error& error) {
    return {std::ranges::find(kOutcomes, std::optional(error.kind()), &Outcome::kind)->code,
            error.what()};
  } catch (const std::exception& error) {
    return {grpc::INTERNAL, error.what()};
  }
}

void RpcGuard::Count(const grpc::Status& status) const {
  metrics_.CountCall(std::ranges::find(kOutcomes, status.error_code(), &Outcome::code)->word);
}

}  // namespace warpsweep
