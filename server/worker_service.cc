#include "server/blobs.h"
#include "server/rpc.h"
#include "server/scheduler.h"
#include "server/services.h"
#include "warpsweep/v1/worker_service.grpc.pb.h"

namespace warpsweep {
namespace {

class WorkerService : public v1::WorkerService::Service {
 public:
  WorkerService(Door door, Scheduler& scheduler) : door_(door), scheduler_(scheduler) {}

  grpc::Status Register(grpc::ServerContext* context, const v1::RegisterRequest* request,
                        v1::RegisterResponse* response) override {
    return door_.Run(context, v1::ROLE_WORKER, [&] { *response = scheduler_.Register(*request); });
  }

  grpc::Status Poll(grpc::ServerContext* context, const v1::PollRequest* request,
                    v1::PollResponse* response) override {
    return door_.Run(context, v1::ROLE_WORKER, [&] { *response = scheduler_.Poll(*request); });
  }

  grpc::Status Report(grpc::ServerContext* context, const v1::ReportRequest* request,
                      v1::ReportResponse* response) override {
    return door_.Run(context, v1::ROLE_WORKER, [&] { *response = scheduler_.Report(*request); });
  }

  grpc::Status ReportCalibration(grpc::ServerContext* context,
                                 const v1::ReportCalibrationRequest* request,
                                 v1::ReportCalibrationResponse*) override {
    return door_.Run(context, v1::ROLE_WORKER, [&] { scheduler_.TakeCalibration(*request); });
  }

  grpc::Status FetchBlob(grpc::ServerContext* context, const v1::FetchBlobRequest* request,
                         grpc::ServerWriter<v1::FetchBlobResponse>* writer) override {
    return door_.Run(context, v1::ROLE_WORKER, [&] {
      SendBlob(scheduler_, request->sha256(),
               [&](const auto& part) { return writer->Write(part); });
    });
  }

  grpc::Status Leave(grpc::ServerContext* context, const v1::LeaveRequest* request,
                     v1::LeaveResponse*) override {
    return door_.Run(context, v1::ROLE_WORKER, [&] { scheduler_.Leave(request->worker_id()); });
  }

 private:
  const Door door_;
  Scheduler& scheduler_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeWorkerService(Door door, Scheduler& scheduler) {
  return std::make_unique<WorkerService>(door, scheduler);
}

}  // namespace warpsweep
