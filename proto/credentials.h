#pragma once

#include <string>

namespace warpsweep {

// Paths. An empty one is not used.
struct CredentialFiles {
  std::string token;
  std::string ca;  // Who vouches for the other side.
  std::string cert;
  std::string key;
};

// The same as texts: a token's secret, and PEM.
struct Credentials {
  std::string token;
  std::string ca;
  std::string cert;
  std::string key;
};

// Without a file, the token is $WARPSWEEP_TOKEN. A file that is missing, or is not what it is
// given as, is bad input.
Credentials ReadCredentials(const CredentialFiles& files);

}  // namespace warpsweep
