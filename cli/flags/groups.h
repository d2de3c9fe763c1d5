#pragma once

#include <string>
#include <vector>

#include "proto/credentials.h"

// Flags that several commands share, as text. A command's options are made of the groups that it
// takes, and of flags of its own.
namespace warpsweep {

// Where a command finds its data, and how it prints.
struct ClientFlags {
  bool json = false;
  std::string database;  // Exactly one of these two is set.
  std::string server;
  CredentialFiles credentials;
};

struct ProblemFlags {
  std::string kernel;  // This is a name, or the path of a spec.
  std::string type;
  std::string offset;
  std::string source;
  std::vector<std::string> options;
};

struct JobFlags : ProblemFlags {
  std::vector<std::string> params;
  bool all_params = false;
  std::vector<std::string> sizes;
  std::vector<std::string> axes;
  std::vector<std::string> weights;
  std::string strategy;
  std::string budget;
  std::string max_variants;
  std::string seed;
  std::string regression_limit;
  std::string min_samples;
  bool no_warm_start = false;
  bool no_drafts = false;
  std::string priority;
  std::string gpu;
  std::string arch;
};

// A recording, and what the user says of it where the file does not.
struct RecordingFlags {
  std::string recording;
  std::string kernel;
  std::string base;
  std::string gpu;
  std::string arch;
};

// How a GPU worker on this machine is started.
struct WorkerFlags {
  std::vector<std::string> devices;
  std::string compilers;
  std::string cache;
  std::string cache_size;
  std::string log_format;
  bool allow_unconfined = false;
  bool allow_host_code = false;
  bool allow_shared_gpu = false;
  bool compile_only = false;
};

// One job, and which of its GPU models a command shows.
struct JobChoiceFlags {
  std::string job;
  std::string gpu;
};

}  // namespace warpsweep
