#pragma once

#include <absl/synchronization/mutex.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "warpsweep/v1/admin_service.pb.h"

namespace warpsweep {

// Workers of either kind call as often as their work needs.
inline bool IsWorkerRole(v1::Role role) {
  return role == v1::ROLE_WORKER || role == v1::ROLE_COMPILER;
}

// The tokens in force, and how often each has called. Thread-safe.
class Access {
 public:
  // These limit each token but a worker's.
  static constexpr double kCallsPerSecond = 100;
  static constexpr double kBurstCalls = 1000;

  // Replaces the tokens. The key is the SHA-256 of a token's secret.
  void SetTokens(const std::map<std::string, v1::Token>& tokens);

  // Gives the token of an authorization header. Throws if there is none, or if its role does not
  // cover `needed`. With the time `now` it counts a call, and throws if the token calls too often.
  v1::Token Admit(std::string_view header, v1::Role needed, std::optional<double> now);

  static std::string NewSecret();

 private:
  struct Entry {
    v1::Token token;
    double credit = kBurstCalls;
    double counted = 0;
  };

  absl::Mutex mutex_;
  std::map<std::string, Entry> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace warpsweep
