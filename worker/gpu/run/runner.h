#pragma once

#include <string>

namespace warpsweep {

// Whether a runner is for a problem with launchers. With a `folder`, it is confined to that and to
// the toolkit's `libraries`.
struct HostCodeRights {
  bool allowed = false;
  std::string folder;
  std::string libraries;
};

// The body of a runner process: loads, checks and times on one GPU until its parent goes. With a
// negative `device` it only lists the GPUs, and creates no context.
void ServeRuns(int device, const HostCodeRights& host_code);

// Does the one step of a serialised link::RunRequest, for the profiler that has started it.
void RunProfiled(int device, const std::string& request_file);

}  // namespace warpsweep
