#include "core/error.h"
#include "core/text.h"
#include "db/sweeps.h"
#include "server/readers.h"
#include "server/results.h"
#include "server/services.h"
#include "server/sweeper.h"
#include "warpsweep/v1/sweep_service.grpc.pb.h"

namespace warpsweep {
namespace {

using grpc::ServerContext;
using grpc::Status;

class SweepService : public v1::SweepService::Service {
 public:
  SweepService(Door door, Readers& readers, Sweeper* sweeper)
      : door_(door), readers_(readers), sweeper_(sweeper) {}

  Status AddSweep(ServerContext* context, const v1::AddSweepRequest* request,
                  v1::AddSweepResponse* response) override {
    return door_.Run(context, v1::ROLE_ADMIN, [&] { *response = Writer().Add(request->sweep()); });
  }

  Status RemoveSweep(ServerContext* context, const v1::RemoveSweepRequest* request,
                     v1::RemoveSweepResponse* response) override {
    return door_.Run(context, v1::ROLE_ADMIN,
                     [&] { *response->mutable_sweep() = Writer().Remove(request->name()); });
  }

  Status ListSweeps(ServerContext* context, const v1::ListSweepsRequest* request,
                    v1::ListSweepsResponse* response) override {
    return door_.Run(context, v1::ROLE_READER, [&] {
      const Page page(request->page_size(), request->page_token());
      const std::vector<v1::Sweep> sweeps = readers_.Read(db::Sweeps);
      const uint64_t end = std::min<uint64_t>(sweeps.size(), page.token + page.size);
      for (uint64_t i = page.token; i < end; ++i) *response->add_sweeps() = sweeps[i];
      if (end < sweeps.size()) response->set_next_page_token(std::to_string(end));
    });
  }

  Status RunSweep(ServerContext* context, const v1::RunSweepRequest* request,
                  v1::RunSweepResponse* response) override {
    return door_.Run(context, v1::ROLE_SUBMITTER,
                     [&] { *response->mutable_run() = Writer().Run(request->name()); });
  }

  Status GetSweepRun(ServerContext* context, const v1::GetSweepRunRequest* request,
                     v1::GetSweepRunResponse* response) override {
    return door_.Run(context, v1::ROLE_READER, [&] {
      const uint64_t id = request->run_id();
      const auto runs = RunsBefore(request->name(), id == 0 ? INT64_MAX : id + 1, 1);
      if (runs.empty() || (id != 0 && runs.front().id() != id)) {
        throw NotFound("there is no run{} of sweep {}; `warpsweep sweep list` shows what there is",
                       id == 0 ? "" : fmt::format(" {}", id), Quote(request->name()));
      }
      *response->mutable_run() = runs.front();
    });
  }

  Status ListSweepRuns(ServerContext* context, const v1::ListSweepRunsRequest* request,
                       v1::ListSweepRunsResponse* response) override {
    return door_.Run(context, v1::ROLE_READER, [&] {
      const Page page(request->page_size(), request->page_token());
      auto runs =
          RunsBefore(request->name(), page.token == 0 ? INT64_MAX : page.token, page.size + 1);
      if (runs.size() > page.size) {
        runs.pop_back();
        response->set_next_page_token(std::to_string(runs.back().id()));
      }
      for (v1::SweepRun& run : runs) {
        run.clear_targets();
        run.clear_cards();
        *response->add_runs() = std::move(run);
      }
    });
  }

 private:
  Sweeper& Writer() const {
    if (sweeper_ == nullptr) throw Failed("this coordinator only reads");
    return *sweeper_;
  }

  std::vector<v1::SweepRun> RunsBefore(const std::string& name, uint64_t before, size_t limit) {
    return readers_.Read(
        [&](db::Connection& db) { return db::RunsBefore(db, SweepName(name), before, limit); });
  }

  const Door door_;
  Readers& readers_;
  Sweeper* const sweeper_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeSweepService(Door door, Readers& readers, Sweeper* sweeper) {
  return std::make_unique<SweepService>(door, readers, sweeper);
}

}  // namespace warpsweep
