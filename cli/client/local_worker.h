#pragma once

#include <string>
#include <vector>

#include "cli/flags/groups.h"
#include "formats/spec/spec_file.h"

namespace warpsweep {

// Gives the path of warpsweep-worker. Throws if this build has none.
std::string GpuWorkerProgram();

// Checks the options of a worker: those for a replay and those for GPUs do not mix.
// `of_fleet` says that --gpu and --arch choose among a running coordinator's GPUs.
void CheckWorkerOptions(const WorkerFlags& worker, const RecordingFlags& replay,
                        bool of_fleet = false);

// Gives the command that runs a GPU worker for a coordinator.
std::vector<std::string> GpuWorkerCommand(const WorkerFlags& arguments, const std::string& address,
                                          const CredentialFiles& files);

// Starts warpsweep-worker for one of its hidden tasks, and throws unless it answers.
void AskWorker(const WorkerFlags& arguments, const char* task,
               const google::protobuf::Message& request, google::protobuf::Message& answer);

}  // namespace warpsweep
