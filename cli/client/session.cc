#include "cli/client/session.h"

#include <spdlog/spdlog.h>

#include <filesystem>
#include <thread>

#include "core/error.h"
#include "core/results/recording.h"
#include "core/results/result.h"
#include "os/clock.h"
#include "os/data_file.h"
#include "proto/channel.h"
#include "warpsweep/v1/admin_service.grpc.pb.h"
#include "warpsweep/v1/client_service.grpc.pb.h"
#include "warpsweep/v1/sweep_service.grpc.pb.h"

namespace warpsweep {
namespace {

using namespace std::chrono_literals;
using Stub = v1::ClientService::Stub;

constexpr auto kCallLimit = 60s;
constexpr double kReconnectSeconds = 60;

}  // namespace

struct Session::Impl {
  std::unique_ptr<Coordinator> coordinator;
  std::string address;
  std::unique_ptr<Stub> stub;
  std::unique_ptr<v1::AdminService::Stub> admin;
  std::unique_ptr<v1::SweepService::Stub> sweeps;

  void Check(const grpc::Status& status) const {
    const std::string& message = status.error_message();
    switch (status.error_code()) {
      case grpc::OK:
        return;
      case grpc::INVALID_ARGUMENT:
      case grpc::NOT_FOUND:
      case grpc::UNAUTHENTICATED:
        throw BadInput("{}", message);
      case grpc::PERMISSION_DENIED:
        throw Error(Error::Kind::kDenied, message);
      case grpc::UNIMPLEMENTED:
        throw BadInput("{} is not a warpsweep coordinator, or is too old for this command",
                       address);
      case grpc::UNAVAILABLE:
      case grpc::DEADLINE_EXCEEDED:
        throw Failed("lost the coordinator at {}: {}", address, message);
      default:
        throw Failed("{}", message);
    }
  }

  template <typename Service, typename Request, typename Response>
  Response Unary(Service& service,
                 grpc::Status (Service::*method)(grpc::ClientContext*, const Request&, Response*),
                 const Request& request) const {
    Response response;
    Check((service.*method)(CallContext(kCallLimit).get(), request, &response));
    return response;
  }

  // Gives `take` each part of a streamed response.
  template <typename Request, typename Response, typename Take>
  void Stream(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*,
                                                                            const Request&),
              const Request& request, const Take& take) const {
    const auto context = CallContext(kTransferLimit);
    const auto reader = (*stub.*method)(context.get(), request);
    for (Response response; reader->Read(&response);) take(std::move(*response.mutable_part()));
    Check(reader->Finish());
  }
};

std::string RunningCoordinator(const ClientFlags& arguments) {
  return arguments.server.empty() ? Coordinator::AddressFor(arguments.database) : arguments.server;
}

void RequireDatabase(const ClientFlags& arguments, const char* thing) {
  if (std::error_code no;
      arguments.server.empty() && !std::filesystem::exists(arguments.database, no))
    throw BadInput("there is no database {}, and so no {}", arguments.database, thing);
}

Session::Session(const ClientFlags& arguments, Coordinator::Role role)
    : impl_(std::make_unique<Impl>()) {
  spdlog::set_level(spdlog::level::warn);
  impl_->address =
      role == Coordinator::Role::kEdit ? RunningCoordinator(arguments) : arguments.server;
  if (impl_->address.empty()) {
    try {
      impl_->coordinator = std::make_unique<Coordinator>(
          Coordinator::Options{.database = arguments.database, .role = role});
      impl_->address = impl_->coordinator->address();
    } catch (const Error&) {
      // A coordinator may have been starting meanwhile.
      if (role == Coordinator::Role::kEdit) impl_->address = RunningCoordinator(arguments);
      if (impl_->address.empty()) throw;
    }
  }
  const auto channel =
      Dial(impl_->address,
           arguments.server.empty() ? Credentials() : ReadCredentials(arguments.credentials));
  impl_->stub = v1::ClientService::NewStub(channel);
  impl_->admin = v1::AdminService::NewStub(channel);
  impl_->sweeps = v1::SweepService::NewStub(channel);
}

Session::~Session() = default;

const std::string& Session::address() const { return impl_->address; }
bool Session::embedded() const { return impl_->coordinator != nullptr; }

#define WARPSWEEP_UNARY(to, Method)                                                      \
  v1::Method##Response Session::Call(const v1::Method##Request& request) {               \
    return impl_->Unary(*impl_->to, &decltype(Impl::to)::element_type::Method, request); \
  }
WARPSWEEP_UNARY(stub, SubmitJob)
WARPSWEEP_UNARY(stub, RemoveData)
WARPSWEEP_UNARY(stub, GetJob)
WARPSWEEP_UNARY(stub, ListJobs)
WARPSWEEP_UNARY(stub, CancelJob)
WARPSWEEP_UNARY(stub, ListResults)
WARPSWEEP_UNARY(stub, GetBest)
WARPSWEEP_UNARY(stub, ListWinners)
WARPSWEEP_UNARY(stub, ImportWinners)
WARPSWEEP_UNARY(stub, DescribeSpace)
WARPSWEEP_UNARY(stub, ListKernels)
WARPSWEEP_UNARY(stub, ListWorkers)
WARPSWEEP_UNARY(stub, DescribeJob)
WARPSWEEP_UNARY(stub, ListHistory)
WARPSWEEP_UNARY(stub, PinWinner)
WARPSWEEP_UNARY(stub, UnpinWinner)
WARPSWEEP_UNARY(sweeps, AddSweep)
WARPSWEEP_UNARY(sweeps, RemoveSweep)
WARPSWEEP_UNARY(sweeps, ListSweeps)
WARPSWEEP_UNARY(sweeps, RunSweep)
WARPSWEEP_UNARY(sweeps, GetSweepRun)
WARPSWEEP_UNARY(sweeps, ListSweepRuns)
WARPSWEEP_UNARY(admin, CreateToken)
WARPSWEEP_UNARY(admin, ListTokens)
WARPSWEEP_UNARY(admin, RevokeToken)

void Session::Backup(const std::function<void(std::string_view)>& take) {
  grpc::ClientContext context;
  const auto reader = impl_->admin->Backup(&context, {});
  for (v1::BackupResponse part; reader->Read(&part);) take(part.data());
  impl_->Check(reader->Finish());
}

v1::Recording Session::Call(const v1::ExportRecordingRequest& request) {
  v1::Recording whole;
  impl_->Stream(&Stub::ExportRecording, request,
                [&](const v1::Recording& part) { whole.MergeFrom(part); });
  return whole;
}

void Session::Export(const v1::ExportRecordRequest& request,
                     const std::function<void(v1::SearchRecord)>& take) {
  impl_->Stream(&Stub::ExportRecord, request, take);
}

void Session::Upload(const std::string& sha256, const Blob& blob) {
  grpc::ClientContext context;  // A large file may take hours.
  v1::UploadBlobResponse response;
  const auto writer = impl_->stub->UploadBlob(&context, &response);
  v1::UploadBlobRequest part;
  part.set_sha256(sha256);
  part.set_size(blob.size);
  const auto send = [&](std::string_view piece) {
    part.set_data(std::string(piece));
    return writer->Write(part);
  };
  bool wanted = send("");
  if (wanted && !blob.file.empty()) ForEachPiece(blob.file, blob.size, send);
  for (size_t at = 0; wanted && at < blob.bytes.size(); at += kChunkBytes)
    wanted = send(std::string_view(blob.bytes).substr(at, kChunkBytes));
  writer->WritesDone();
  impl_->Check(writer->Finish());
}

void Session::Upload(const std::string& sha256, std::string_view bytes) {
  Upload(sha256, Blob{.bytes = std::string(bytes), .size = bytes.size()});
}

v1::ImportRecordingResponse Session::Import(v1::Recording recording) {
  const auto context = CallContext(kTransferLimit);
  v1::ImportRecordingResponse response;
  const auto writer = impl_->stub->ImportRecording(context.get(), &response);
  for (v1::Recording& part : SplitRecording(std::move(recording))) {
    v1::ImportRecordingRequest request;
    *request.mutable_part() = std::move(part);
    if (!writer->Write(request)) break;
  }
  writer->WritesDone();
  impl_->Check(writer->Finish());
  return response;
}

v1::Job Session::Watch(uint64_t job, const std::function<void(const v1::Job&)>& show,
                       const std::function<bool()>& give_up) {
  v1::WatchJobRequest request;
  request.set_job_id(job);
  v1::WatchJobResponse latest;
  for (double heard = SteadySeconds();; std::this_thread::sleep_for(200ms)) {
    grpc::ClientContext context;
    const auto reader = impl_->stub->WatchJob(&context, request);
    std::jthread canceller([&](const std::stop_token& stop) {
      while (!stop.stop_requested() && !give_up()) std::this_thread::sleep_for(10ms);
      if (!stop.stop_requested()) context.TryCancel();
    });
    bool connected = false;
    for (v1::WatchJobResponse response; reader->Read(&response); connected = true) {
      latest = response;
      show(latest.job());
    }
    const grpc::Status status = reader->Finish();
    canceller = {};
    if ((latest.has_job() && HasEnded(latest.job().state())) || give_up()) return latest.job();
    if (connected) heard = SteadySeconds();
    const bool restarting =
        status.error_code() == grpc::UNAVAILABLE || status.error_code() == grpc::CANCELLED;
    if (!restarting || SteadySeconds() - heard > kReconnectSeconds) impl_->Check(status);
  }
}

}  // namespace warpsweep
