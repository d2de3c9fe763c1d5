#pragma once

#include <memory>
#include <string>
#include <vector>

#include "db/sqlite.h"

namespace grpc {
class Service;
}

namespace warpsweep {

class Scheduler;

// Reads go through `reader`, so they never wait for the scheduler. Without a scheduler, the service
// only reads.
std::unique_ptr<grpc::Service> MakeClientService(std::unique_ptr<db::Connection> reader,
                                                 Scheduler* scheduler,
                                                 std::vector<std::string> reference_gpus);

std::unique_ptr<grpc::Service> MakeWorkerService(Scheduler& scheduler);

}  // namespace warpsweep
