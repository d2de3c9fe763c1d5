#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "cli/client/session.h"
#include "formats/spec/spec_file.h"

// Submits a command's jobs, and runs them on this machine, on a server or on a recording.
namespace warpsweep {

// What all commands that make a job have.
struct OrderOptions : ClientFlags, JobFlags {
  bool fresh = false;
  std::string idempotency_key;
};

struct TuneOptions : OrderOptions, WorkerFlags {
  std::string recording;
  std::string base;

  RecordingFlags Replayed() const { return {recording, kernel, base, gpu, arch}; }
};

// A job as the command line gives it.
struct Order {
  // A replay needs no source or data file.
  Order(const JobFlags& arguments, bool replays);

  // Throws what submitting would, before a database is made or a file is sent.
  void Check(const std::string& arch = "") const;

  std::optional<LoadedSpec> own;
  v1::JobSpec spec;
};

// `lent` is as for Upload.
v1::Job SubmitSpec(Session& session, const OrderOptions& arguments, const Order& order,
                   const std::filesystem::path& lent = {});

// A coordinator that has workers.
struct Venue {
  // Gives the job as it has ended, or as it was cancelled.
  v1::Job Run(const OrderOptions& arguments, const Order& order) const;

  Session& session;
  // These are set only if the worker is this command's own.
  std::string model;
  std::function<bool()> give_up;
  std::filesystem::path lent;
};

// Finds a venue that suits the order, and returns the exit code of `work` there. Without `work`, it
// runs the one job of the order.
int RunHere(const TuneOptions& arguments, const Order& order,
            std::function<int(const Venue&)> work = {});

}  // namespace warpsweep
