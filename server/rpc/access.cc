#include "server/rpc/access.h"

#include <absl/strings/escaping.h>
#include <openssl/rand.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/hash.h"
#include "core/results/result.h"
#include "core/text.h"

namespace warpsweep {
namespace {

constexpr std::string_view kScheme = "bearer ";

bool Covers(v1::Role role, v1::Role needed) {
  return role == needed || role == v1::ROLE_ADMIN ||
         (role == v1::ROLE_SUBMITTER && needed == v1::ROLE_READER);
}

}  // namespace

void Access::SetTokens(const std::map<std::string, v1::Token>& tokens) {
  const absl::MutexLock lock(&mutex_);
  std::erase_if(entries_, [&](const auto& entry) { return !tokens.contains(entry.first); });
  for (const auto& [sha256, token] : tokens) entries_.emplace(sha256, Entry{token});
}

v1::Token Access::Admit(std::string_view header, v1::Role needed, std::optional<double> now) {
  if (Lower(header.substr(0, kScheme.size())) != kScheme) {
    throw Error(Error::Kind::kUnknownCaller,
                "the coordinator wants a token; give it with --token-file or $WARPSWEEP_TOKEN");
  }
  // Secrets are random, so a plain hash is enough, and the look-up's time tells nothing of one.
  const std::string sha256 = Sha256(Trim(header.substr(kScheme.size())));
  const absl::MutexLock lock(&mutex_);
  const auto found = entries_.find(sha256);
  if (found == entries_.end()) {
    throw Error(Error::Kind::kUnknownCaller,
                "the token is unknown or revoked; ask an admin for another");
  }
  Entry& entry = found->second;
  if (!Covers(entry.token.role(), needed)) {
    throw Error(Error::Kind::kDenied,
                fmt::format("token {} has the role {}, and this needs {}", entry.token.name(),
                            Word(entry.token.role()), Word(needed)));
  }
  if (IsWorkerRole(needed) || !now) return entry.token;
  entry.credit =
      std::min(kBurstCalls, entry.credit + std::max(0.0, *now - entry.counted) * kCallsPerSecond);
  entry.counted = std::max(*now, entry.counted);
  if (entry.credit < 1) {
    throw Error(Error::Kind::kOverLimit,
                fmt::format("token {} is over the limit of {} calls a second; wait, and try again",
                            entry.token.name(), kCallsPerSecond));
  }
  entry.credit -= 1;
  return entry.token;
}

std::string Access::NewSecret() {
  std::array<unsigned char, 32> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) throw Failed("OpenSSL has no random numbers");
  return "wsw_" +
         absl::BytesToHexString({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace warpsweep
