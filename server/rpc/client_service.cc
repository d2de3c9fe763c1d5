#include "proto/channel.h"
#include "server/planning/load_tunable.h"
#include "server/results/job_details.h"
#include "server/results/record.h"
#include "server/results/recording_export.h"
#include "server/results/results.h"
#include "server/rpc/blobs.h"
#include "server/rpc/services.h"
#include "server/store/page.h"
#include "server/winners/best.h"
#include "server/winners/import_winners.h"
#include "server/winners/pins.h"
#include "tunable/describe.h"

namespace warpsweep {
namespace {

constexpr CallRule kReading{v1::ROLE_READER};
constexpr CallRule kSubmitting{v1::ROLE_SUBMITTER};
constexpr CallRule kDownloading{v1::ROLE_READER, CallRule::Kind::kDownload};

v1::ListJobsResponse ListJobs(const Backend& backend, const v1::ListJobsRequest& request) {
  const Page page(request.page_size(), request.page_token());
  v1::ListJobsResponse response;
  backend.readers->Read([&](db::Connection& db) {
    size_t bytes = 0;
    for (const uint64_t id :
         db::JobsBefore(db, page.token == 0 ? INT64_MAX : page.token, page.size + 1)) {
      if (std::cmp_equal(response.jobs_size(), page.size) || bytes > Page::kMostBytes)
        return response.set_next_page_token(std::to_string(response.jobs().rbegin()->id()));
      bytes += (*response.add_jobs() = db::LoadJob(db, id)).ByteSizeLong();
    }
  });
  for (v1::Job& job : *response.mutable_jobs()) backend.Amend(job);
  return response;
}

v1::CancelJobResponse CancelJob(const Backend& backend, uint64_t job, const v1::Token& caller) {
  if (caller.role() != v1::ROLE_ADMIN && backend.LoadJob(job).owner() != caller.name()) {
    throw Error(Error::Kind::kDenied,
                fmt::format("job {} is another's, so only they or an admin can cancel it", job));
  }
  v1::CancelJobResponse response;
  *response.mutable_job() = backend.Writing().scheduler.Cancel(job);
  return response;
}

v1::ListWorkersResponse ListWorkers(const Backend& backend, const v1::ListWorkersRequest& request) {
  const Page page(request.page_size(), request.page_token());
  v1::ListWorkersResponse response;
  if (backend.writers == nullptr) return response;
  for (const v1::Worker& worker : backend.writers->scheduler.ListAllWorkers()) {
    if (worker.id() < page.token) continue;
    if (std::cmp_equal(response.workers_size(), page.size)) {
      response.set_next_page_token(std::to_string(worker.id()));
      break;
    }
    *response.add_workers() = worker;
  }
  return response;
}

// Adds a method that only an admin may call, and that a function answers in one change.
template <typename Request, typename Response>
void AddChange(RpcService& service, const Backend& backend,
               Response (*change)(db::Connection&, const Request&)) {
  service.Unary<Request>({v1::ROLE_ADMIN}, [&backend, change](const Request& request) {
    Response response;
    backend.Writing().store.Write([&](db::Connection& db) { response = change(db, request); });
    return response;
  });
}

void AddJobMethods(RpcService& service, const Backend& backend) {
  service.Streaming<v1::UploadBlobRequest>(
      {v1::ROLE_SUBMITTER, CallRule::Kind::kUpload, kMaxMessageBytes}, [&](RpcCall& call) {
        v1::UploadBlobResponse response;
        response.set_added(ReceiveBlob(backend.Writing().store, call));
        call.Reply(response);
      });
  service.Unary<v1::RemoveDataRequest>(kSubmitting,
                                       [&](const auto& request, const v1::Token& caller) {
                                         return backend.Writing().remover.Remove(request, caller);
                                       });
  service.Unary<v1::SubmitJobRequest>(kSubmitting, [&](auto request, const v1::Token& caller) {
    return backend.Writing().scheduler.Submit(std::move(request), caller.name());
  });
  service.Unary<v1::GetJobRequest>(kReading, [&](const auto& request) {
    v1::GetJobResponse response;
    *response.mutable_job() = backend.LoadJob(request.job_id());
    return response;
  });
  service.Unary<v1::ListJobsRequest>(
      kReading, [&](const auto& request) { return ListJobs(backend, request); });
  service.Unary<v1::CancelJobRequest>(kSubmitting,
                                      [&](const auto& request, const v1::Token& caller) {
                                        return CancelJob(backend, request.job_id(), caller);
                                      });
  service.Unary<v1::DescribeSpaceRequest>(kReading, [&](const auto& request) {
    return DescribeSpace(request.spec(),
                         *LoadTunable(*backend.readers, request.spec(), JobUse::kDescribe));
  });
  service.Unary<v1::ListKernelsRequest>(kReading,
                                        [](const auto& /*request*/) { return ListKernels(); });
  service.Unary<v1::ListWorkersRequest>(
      kReading, [&](const auto& request) { return ListWorkers(backend, request); });
}

void AddResultMethods(RpcService& service, const Backend& backend) {
  service.Unary<v1::DescribeJobRequest>(kReading, [&](const auto& request) {
    auto response =
        backend.readers->Read([&](db::Connection& db) { return DescribeJob(db, request); });
    backend.Amend(*response.mutable_job());
    return response;
  });
  service.Unary<v1::ListResultsRequest>(
      kReading, [&](const auto& request) { return ListResults(*backend.readers, request); });
  service.Streaming<v1::ExportRecordingRequest>(kDownloading, [&](RpcCall& call) {
    ExportRecording(*backend.readers, call.ReadOne<v1::ExportRecordingRequest>(),
                    [&](const auto& part) { return call.Write(part); });
  });
  service.Streaming<v1::ExportRecordRequest>(kDownloading, [&](RpcCall& call) {
    ExportRecord(*backend.readers, call.ReadOne<v1::ExportRecordRequest>(),
                 [&](const auto& part) { return call.Write(part); });
  });
  service.Streaming<v1::ImportRecordingRequest>(
      {v1::ROLE_ADMIN, CallRule::Kind::kUpload, kMaxMessageBytes}, [&](RpcCall& call) {
        call.Reply(backend.Writing().importer.Import([&]() -> std::optional<v1::Recording> {
          v1::ImportRecordingRequest request;
          if (!call.Read(request)) return std::nullopt;
          return std::move(*request.mutable_part());
        }));
      });
}

void AddWinnerMethods(RpcService& service, const Backend& backend) {
  service.Unary<v1::GetBestRequest>(kReading, [&](const auto& request) {
    return backend.readers->Read(
        [&](db::Connection& db) { return GetBest(db, request, backend.reference_gpus); });
  });
  service.Unary<v1::ListWinnersRequest>(kReading, [&](const auto& request) {
    return backend.readers->Read(
        [&](db::Connection& db) { return ListWinners(db, request, backend.reference_gpus); });
  });
  AddQuery(service, backend, ListHistory);
  AddChange(service, backend, PinWinner);
  AddChange(service, backend, UnpinWinner);
  service.Unary<v1::ImportWinnersRequest>(
      {.role = v1::ROLE_ADMIN, .most_bytes = kMaxMessageBytes},
      [&](const auto& request) { return ImportWinners(backend.Writing().store, request); });
}

}  // namespace

void AddClientMethods(RpcService& service, const Backend& backend) {
  AddJobMethods(service, backend);
  AddResultMethods(service, backend);
  AddWinnerMethods(service, backend);
}

}  // namespace warpsweep
