#pragma once

#include <memory>
#include <string>
#include <vector>

#include "db/sqlite.h"
#include "server/rpc.h"

namespace grpc {
class Service;
}

namespace warpsweep {

class Scheduler;

// Reads go through `reader`, so they never wait for the scheduler. Without a scheduler, the service
// only reads.
std::unique_ptr<grpc::Service> MakeClientService(Door door, std::unique_ptr<db::Connection> reader,
                                                 Scheduler* scheduler,
                                                 std::vector<std::string> reference_gpus);

std::unique_ptr<grpc::Service> MakeWorkerService(Door door, Scheduler& scheduler);

// It keeps `access` up to date with the tokens that it changes.
std::unique_ptr<grpc::Service> MakeAdminService(Door door, std::string database,
                                                Scheduler* scheduler, Access& access);

// Refuses a bad name or role.
void CheckNewToken(const v1::CreateTokenRequest& request);

}  // namespace warpsweep
