#include <thread>

#include "core/recording.h"
#include "core/result.h"
#include "db/jobs.h"
#include "server/best.h"
#include "server/blobs.h"
#include "server/describe.h"
#include "server/job_details.h"
#include "server/own_kernels.h"
#include "server/pins.h"
#include "server/readers.h"
#include "server/record.h"
#include "server/recordings.h"
#include "server/results.h"
#include "server/rpc.h"
#include "server/scheduler.h"
#include "server/services.h"
#include "warpsweep/v1/client_service.grpc.pb.h"

namespace warpsweep {
namespace {

using grpc::ServerContext;
using grpc::Status;

constexpr std::chrono::milliseconds kWatchPeriod{50};
constexpr uint64_t kLooksPerCheck = 20;
constexpr size_t kMaxImportBytes = size_t{512} << 20;

class ClientService : public v1::ClientService::Service {
 public:
  ClientService(Door door, Readers& readers, Scheduler* scheduler,
                std::vector<std::string> reference_gpus)
      : door_(door),
        readers_(readers),
        scheduler_(scheduler),
        reference_gpus_(std::move(reference_gpus)) {}

  Status UploadBlob(ServerContext* context, grpc::ServerReader<v1::UploadBlobRequest>* reader,
                    v1::UploadBlobResponse* response) override {
    return door_.Run(context, v1::ROLE_SUBMITTER, [&] {
      response->set_added(ReceiveBlob(Writer(), [&](auto* part) { return reader->Read(part); }));
    });
  }

  Status SubmitJob(ServerContext* context, const v1::SubmitJobRequest* request,
                   v1::SubmitJobResponse* response) override {
    return door_.Run(context, v1::ROLE_SUBMITTER, [&](const v1::Token& caller) {
      *response = Writer().Submit(*request, caller.name());
    });
  }

  Status GetJob(ServerContext* context, const v1::GetJobRequest* request,
                v1::GetJobResponse* response) override {
    return door_.Run(context, v1::ROLE_READER,
                     [&] { *response->mutable_job() = LoadJob(request->job_id()); });
  }

  Status ListJobs(ServerContext* context, const v1::ListJobsRequest* request,
                  v1::ListJobsResponse* response) override {
    return door_.Run(context, v1::ROLE_READER, [&] {
      const Page page(request->page_size(), request->page_token());
      std::vector<uint64_t> ids = readers_.Read([&](db::Connection& db) {
        return db::JobsBefore(db, page.token == 0 ? INT64_MAX : page.token, page.size + 1);
      });
      if (ids.size() > page.size) {
        ids.pop_back();
        response->set_next_page_token(std::to_string(ids.back()));
      }
      for (const uint64_t id : ids) *response->add_jobs() = LoadJob(id);
    });
  }

  Status WatchJob(ServerContext* context, const v1::WatchJobRequest* request,
                  grpc::ServerWriter<v1::WatchJobResponse>* writer) override {
    return door_.Run(context, v1::ROLE_READER, [&] {
      uint64_t looks = 0;
      for (std::string sent; !context->IsCancelled(); std::this_thread::sleep_for(kWatchPeriod)) {
        // Its token may have been revoked meanwhile.
        if (++looks % kLooksPerCheck == 0) door_.Admit(context, v1::ROLE_READER);
        v1::WatchJobResponse response;
        *response.mutable_job() = LoadJob(request->job_id());
        const std::string text = response.ShortDebugString();  // Its maps are sorted.
        if (std::exchange(sent, text) != text) writer->Write(response);
        if (HasEnded(response.job().state())) return;
      }
    });
  }

  Status CancelJob(ServerContext* context, const v1::CancelJobRequest* request,
                   v1::CancelJobResponse* response) override {
    return door_.Run(context, v1::ROLE_SUBMITTER, [&](const v1::Token& caller) {
      if (caller.role() != v1::ROLE_ADMIN && LoadJob(request->job_id()).owner() != caller.name()) {
        throw Error(Error::Kind::kDenied,
                    fmt::format("job {} is another's, so only they or an admin can cancel it",
                                request->job_id()));
      }
      *response->mutable_job() = Writer().Cancel(request->job_id());
    });
  }

  Status DescribeJob(ServerContext* context, const v1::DescribeJobRequest* request,
                     v1::DescribeJobResponse* response) override {
    return door_.Run(context, v1::ROLE_READER, [&] {
      *response =
          readers_.Read([&](db::Connection& db) { return warpsweep::DescribeJob(db, *request); });
      if (scheduler_ != nullptr) scheduler_->Amend(*response->mutable_job());
    });
  }

  Status ListResults(ServerContext* context, const v1::ListResultsRequest* request,
                     v1::ListResultsResponse* response) override {
    return door_.Run(context, v1::ROLE_READER, [&] {
      *response =
          readers_.Read([&](db::Connection& db) { return warpsweep::ListResults(db, *request); });
    });
  }

  Status GetBest(ServerContext* context, const v1::GetBestRequest* request,
                 v1::GetBestResponse* response) override {
    return door_.Run(context, v1::ROLE_READER, [&] {
      *response = readers_.Read(
          [&](db::Connection& db) { return warpsweep::GetBest(db, *request, reference_gpus_); });
    });
  }

  Status ListWinners(ServerContext* context, const v1::ListWinnersRequest* request,
                     v1::ListWinnersResponse* response) override {
    return door_.Run(context, v1::ROLE_READER, [&] {
      *response = readers_.Read([&](db::Connection& db) {
        return warpsweep::ListWinners(db, *request, reference_gpus_);
      });
    });
  }

  Status ListHistory(ServerContext* context, const v1::ListHistoryRequest* request,
                     v1::ListHistoryResponse* response) override {
    return door_.Run(context, v1::ROLE_READER, [&] {
      *response =
          readers_.Read([&](db::Connection& db) { return warpsweep::ListHistory(db, *request); });
    });
  }

  Status PinWinner(ServerContext* context, const v1::PinWinnerRequest* request,
                   v1::PinWinnerResponse* response) override {
    return door_.Run(context, v1::ROLE_ADMIN, [&] {
      Writer().Use([&](db::Connection& db) { *response = warpsweep::PinWinner(db, *request); });
    });
  }

  Status UnpinWinner(ServerContext* context, const v1::UnpinWinnerRequest* request,
                     v1::UnpinWinnerResponse* response) override {
    return door_.Run(context, v1::ROLE_ADMIN, [&] {
      Writer().Use([&](db::Connection& db) { *response = warpsweep::UnpinWinner(db, *request); });
    });
  }

  Status ImportWinners(ServerContext* context, const v1::ImportWinnersRequest* request,
                       v1::ImportWinnersResponse* response) override {
    return door_.Run(context, v1::ROLE_ADMIN, [&] { *response = Writer().Import(*request); });
  }

  Status DescribeSpace(ServerContext* context, const v1::DescribeSpaceRequest* request,
                       v1::DescribeSpaceResponse* response) override {
    return door_.Run(context, v1::ROLE_READER, [&] {
      const auto own =
          readers_.Read([&](db::Connection& db) { return LoadOwnSpec(db, request->spec()); });
      *response = warpsweep::DescribeSpace(request->spec(), own);
    });
  }

  Status ListKernels(ServerContext* context, const v1::ListKernelsRequest*,
                     v1::ListKernelsResponse* response) override {
    return door_.Run(context, v1::ROLE_READER, [&] { *response = warpsweep::ListKernels(); });
  }

  Status ListWorkers(ServerContext* context, const v1::ListWorkersRequest* request,
                     v1::ListWorkersResponse* response) override {
    return door_.Run(context, v1::ROLE_READER, [&] {
      const Page page(request->page_size(), request->page_token());
      if (scheduler_ == nullptr) return;
      for (const v1::Worker& worker : scheduler_->ListWorkers()) {
        if (worker.id() < page.token) continue;
        if (std::cmp_equal(response->workers_size(), page.size)) {
          return response->set_next_page_token(std::to_string(worker.id()));
        }
        *response->add_workers() = worker;
      }
    });
  }

  Status ExportRecording(ServerContext* context, const v1::ExportRecordingRequest* request,
                         grpc::ServerWriter<v1::ExportRecordingResponse>* writer) override {
    return door_.Run(context, v1::ROLE_READER, [&] {
      v1::Recording recording = readers_.Read(
          [&](db::Connection& db) { return warpsweep::ExportRecording(db, *request); });
      for (v1::Recording& part : SplitRecording(std::move(recording))) {
        v1::ExportRecordingResponse response;
        *response.mutable_part() = std::move(part);
        writer->Write(response);
      }
    });
  }

  Status ImportRecording(ServerContext* context,
                         grpc::ServerReader<v1::ImportRecordingRequest>* reader,
                         v1::ImportRecordingResponse* response) override {
    return door_.Run(context, v1::ROLE_ADMIN, [&] {
      v1::Recording recording;
      size_t bytes = 0;
      for (v1::ImportRecordingRequest request; reader->Read(&request);) {
        bytes += request.ByteSizeLong();
        if (bytes > kMaxImportBytes) {
          throw BadInput("the recording is over the limit of {} MiB", kMaxImportBytes >> 20);
        }
        recording.MergeFrom(request.part());
      }
      if (context->IsCancelled()) throw Failed("the recording did not arrive whole");
      *response = Writer().Import(recording);
    });
  }

  Status ExportRecord(ServerContext* context, const v1::ExportRecordRequest* request,
                      grpc::ServerWriter<v1::ExportRecordResponse>* writer) override {
    return door_.Run(context, v1::ROLE_READER, [&] {
      for (const v1::ExportRecordResponse& part :
           readers_.Read([&](db::Connection& db) { return warpsweep::ExportRecord(db, *request); }))
        writer->Write(part);
    });
  }

 private:
  Scheduler& Writer() const {
    if (scheduler_ == nullptr) throw Failed("this coordinator only reads");
    return *scheduler_;
  }

  v1::Job LoadJob(uint64_t id) {
    v1::Job job = readers_.Read([&](db::Connection& db) { return db::LoadJob(db, id); });
    if (scheduler_ != nullptr) scheduler_->Amend(job);
    return job;
  }

  const Door door_;
  Readers& readers_;
  Scheduler* const scheduler_;
  const std::vector<std::string> reference_gpus_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeClientService(Door door, Readers& readers, Scheduler* scheduler,
                                                 std::vector<std::string> reference_gpus) {
  return std::make_unique<ClientService>(door, readers, scheduler, std::move(reference_gpus));
}

}  // namespace warpsweep
