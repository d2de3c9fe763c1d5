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

class Readers;
class Scheduler;
class Sweeper;

// Without a scheduler or a sweeper, a service only reads.
std::unique_ptr<grpc::Service> MakeClientService(Door door, Readers& readers, Scheduler* scheduler,
                                                 std::vector<std::string> reference_gpus);

std::unique_ptr<grpc::Service> MakeSweepService(Door door, Readers& readers, Sweeper* sweeper);

std::unique_ptr<grpc::Service> MakeWorkerService(Door door, Scheduler& scheduler);

// It keeps `access` up to date with the tokens that it changes.
std::unique_ptr<grpc::Service> MakeAdminService(Door door, std::string database,
                                                Scheduler* scheduler, Access& access);

// Refuses a bad name or role.
void CheckNewToken(const v1::CreateTokenRequest& request);

}  // namespace warpsweep
