#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "spec/spec.h"
#include "warpsweep/v1/client_service.pb.h"
#include "warpsweep/v1/job.pb.h"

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
    bool insecure = false;  // Allows an address beyond loopback.
    double worker_seconds = 10;
    std::vector<std::string> reference_gpus;
  };

  explicit Coordinator(const Options& options);
  ~Coordinator();

  // Where it listens.
  const std::string& address() const;

  // Of the coordinator that is running on a database, or empty.
  static std::string AddressFor(const std::string& database);

  // Throws what submitting would, with no database. `coverage` is that of the job's recording, and
  // `own` the user's kernel that it names.
  static void CheckSpec(const v1::JobSpec& spec, const v1::Plan* coverage,
                        const std::optional<Spec>& own = {});

  // As the RPC, of a spec that has not been uploaded.
  static v1::DescribeSpaceResponse DescribeSpace(const v1::JobSpec& spec, const Spec& own);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace warpsweep
