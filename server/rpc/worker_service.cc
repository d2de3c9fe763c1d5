#include "proto/channel.h"
#include "server/rpc/blobs.h"
#include "server/rpc/services.h"

namespace warpsweep {

void AddWorkerMethods(RpcService& service, Writers& writers) {
  constexpr CallRule kSmall{v1::ROLE_WORKER};
  constexpr CallRule kLarge{.role = v1::ROLE_WORKER, .most_bytes = kMaxMessageBytes};
  Scheduler& scheduler = writers.scheduler;
  service.Unary<v1::RegisterRequest>(kLarge, [&](auto request, const v1::Token& caller) {
    return scheduler.Register(std::move(request), caller.name());
  });
  service.Unary<v1::PollRequest>(kSmall, [&](const auto& request) {
    v1::PollResponse response = scheduler.Poll(request);
    writers.remover.Tell(request.removals(), response);
    return response;
  });
  service.Unary<v1::ReportRequest>(kLarge, std::bind_front(&Scheduler::Report, &scheduler));
  service.Unary<v1::ReportCalibrationRequest>(kSmall, [&](const auto& request) {
    scheduler.TakeCalibration(request);
    return v1::ReportCalibrationResponse();
  });
  service.Unary<v1::LeaveRequest>(kSmall, [&](const auto& request) {
    scheduler.Leave(request.worker_id());
    return v1::LeaveResponse();
  });
  service.Streaming<v1::FetchBlobRequest>(
      kSmall, [&](RpcCall& call) { SendBlob(writers.store.readers(), scheduler, call); });
}

}  // namespace warpsweep
