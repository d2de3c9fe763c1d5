#pragma once

#include <absl/time/clock.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "proto/credentials.h"
#include "spec/spec.h"
#include "warpsweep/v1/admin_service.pb.h"
#include "warpsweep/v1/client_service.pb.h"
#include "warpsweep/v1/job.pb.h"
#include "warpsweep/v1/sweep_service.pb.h"

namespace warpsweep {

// The gRPC services on one database. It serves from construction to destruction.
class Coordinator {
 public:
  enum class Role : uint8_t {
    kRead,   // Changes nothing, creates no file, and runs beside any other.
    kEdit,   // Owns the database for a moment, to submit, cancel or import.
    kTune,   // Owns it, and runs only the jobs that it is given.
    kServe,  // Owns it, and runs its unfinished jobs too.
  };

  struct Options {
    std::string database;
    Role role = Role::kServe;
    std::string listen;     // HOST:PORT or unix:PATH. Port 0 is any. Empty: a private socket.
    std::string http;       // HOST:PORT for metrics. Empty: none.
    CredentialFiles tls;    // Its own certificate and key, and whose clients' it demands.
    bool tokens = false;    // Callers need one.
    bool insecure = false;  // Allows an address beyond loopback, without TLS and access control.
    double worker_seconds = 10;
    double keep_seconds = 0;  // How long raw samples stay. 0: for ever.
    std::vector<std::string> reference_gpus;
    std::function<absl::Time()> clock = absl::Now;  // That sweeps go by.
  };

  explicit Coordinator(const Options& options);
  ~Coordinator();

  // Where it listens.
  const std::string& address() const;
  std::string http_url() const;

  // Of the coordinator that is running on a database, or empty.
  static std::string AddressFor(const std::string& database);

  // Throws what submitting would, with no database, and fills in defaults. `coverage` is that of
  // the job's recording, and `own` the user's kernel that it names.
  static v1::JobSpec CheckSpec(const v1::JobSpec& spec, const v1::Plan* coverage,
                               const std::optional<Spec>& own = {});

  // Throws what creating it would, with no database.
  static void CheckToken(const v1::CreateTokenRequest& request);
  // The same, but not of its jobs.
  static void CheckSweep(const v1::Sweep& sweep);

  // Whether a backup of the database `newer` would lose nothing by replacing `older`.
  static bool IsEarlierCopy(const std::string& older, const std::string& newer);

  static bool IsFamily(const std::string& kernel);

  // As the RPC, with no database.
  static v1::ListKernelsResponse ListKernels();

  // As the RPC, of a spec that has not been uploaded.
  static v1::DescribeSpaceResponse DescribeSpace(const v1::JobSpec& spec, const Spec& own);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace warpsweep
