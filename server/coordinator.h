#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "os/clock.h"
#include "proto/credentials.h"
#include "warpsweep/v1/admin_service.pb.h"
#include "warpsweep/v1/sweep_service.pb.h"

namespace warpsweep {

// The gRPC services on one database. It serves from construction to destruction.
class Coordinator {
 public:
  enum class Role : uint8_t {
    kRead,   // It changes nothing, creates no file, and runs beside any other.
    kEdit,   // It owns the database for a moment, to submit, cancel or import.
    kTune,   // It owns the database, and runs only the jobs that it is given.
    kServe,  // It owns the database, and runs the stored jobs and sweeps too.
  };

  struct Options {
    std::string database;
    Role role = Role::kServe;
    // This is HOST:PORT, where port 0 is any, or unix:PATH. If it is empty, a private socket is
    // used.
    std::string listen;
    std::string http;  // The pages and metrics are served at this HOST:PORT, if it is set.
    std::vector<std::string> http_hosts;  // The pages may also be asked for under these names.
    CredentialFiles tls;    // With `ca`, clients need a certificate from that authority.
    bool tokens = false;    // Callers need a token.
    bool insecure = false;  // It may listen beyond loopback without TLS and access control.
    double worker_seconds = 10;
    double keep_seconds = 0;  // Raw samples stay this long, or for ever if it is 0.
    uint64_t cache_bytes = uint64_t{4} << 30;  // This limits the fleet's compile cache.
    std::vector<std::string> reference_gpus;
    const Clock* clock = nullptr;  // If it is set, it must outlive the coordinator.
  };

  // Throws if an option is bad, if the database cannot be had, or if it cannot listen.
  explicit Coordinator(const Options& options);

  // Interrupts all work. Whatever has been acknowledged is stored.
  ~Coordinator();

  // The address at which it listens, with the port that was chosen.
  const std::string& address() const;
  std::string http_url() const;

  // Gives the address of the coordinator that is running on a database, or an empty text.
  static std::string AddressFor(const std::string& database);

  // These throw what adding the token or the sweep would, with no database. A sweep's jobs are not
  // checked.
  static void CheckToken(const v1::CreateTokenRequest& request);
  static void CheckSweep(const v1::Sweep& sweep);

  // Reads a whole database, and throws if it is damaged.
  static void CheckDatabase(const std::string& database);

  // Whether a backup of the database `newer` would lose nothing by replacing `older`.
  static bool IsEarlierCopy(const std::string& older, const std::string& newer);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace warpsweep
