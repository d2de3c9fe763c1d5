#pragma once

#include <string>
#include <vector>

#include "server/http.h"

namespace warpsweep {

class Readers;
class Scheduler;

// The dashboard's pages, which only read. Both must outlive them.
std::vector<HttpServer::Route> DashboardRoutes(Readers& readers, Scheduler& scheduler,
                                               const std::vector<std::string>& reference_gpus);

}  // namespace warpsweep
