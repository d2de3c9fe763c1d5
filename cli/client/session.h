#pragma once

#include <functional>
#include <memory>
#include <string>

#include "cli/flags/groups.h"
#include "formats/spec/blob.h"
#include "server/coordinator.h"
#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

// A command's coordinator: the one at --server, or one that it embeds on the database. A command
// that edits a database on which a coordinator is running talks to that one. Calls throw what it
// answers.
class Session {
 public:
  Session(const ClientFlags& arguments, Coordinator::Role role);
  ~Session();

  const std::string& address() const;
  bool embedded() const;

  v1::SubmitJobResponse Call(const v1::SubmitJobRequest& request);
  v1::RemoveDataResponse Call(const v1::RemoveDataRequest& request);
  v1::GetJobResponse Call(const v1::GetJobRequest& request);
  v1::ListJobsResponse Call(const v1::ListJobsRequest& request);
  v1::CancelJobResponse Call(const v1::CancelJobRequest& request);
  v1::ListResultsResponse Call(const v1::ListResultsRequest& request);
  v1::GetBestResponse Call(const v1::GetBestRequest& request);
  v1::ListWinnersResponse Call(const v1::ListWinnersRequest& request);
  v1::ImportWinnersResponse Call(const v1::ImportWinnersRequest& request);
  v1::DescribeSpaceResponse Call(const v1::DescribeSpaceRequest& request);
  v1::ListKernelsResponse Call(const v1::ListKernelsRequest& request);
  v1::ListWorkersResponse Call(const v1::ListWorkersRequest& request);
  v1::DescribeJobResponse Call(const v1::DescribeJobRequest& request);
  v1::ListHistoryResponse Call(const v1::ListHistoryRequest& request);
  v1::PinWinnerResponse Call(const v1::PinWinnerRequest& request);
  v1::UnpinWinnerResponse Call(const v1::UnpinWinnerRequest& request);
  v1::AddSweepResponse Call(const v1::AddSweepRequest& request);
  v1::RemoveSweepResponse Call(const v1::RemoveSweepRequest& request);
  v1::ListSweepsResponse Call(const v1::ListSweepsRequest& request);
  v1::RunSweepResponse Call(const v1::RunSweepRequest& request);
  v1::GetSweepRunResponse Call(const v1::GetSweepRunRequest& request);
  v1::ListSweepRunsResponse Call(const v1::ListSweepRunsRequest& request);
  v1::Recording Call(const v1::ExportRecordingRequest& request);
  v1::CreateTokenResponse Call(const v1::CreateTokenRequest& request);
  v1::ListTokensResponse Call(const v1::ListTokensRequest& request);
  v1::RevokeTokenResponse Call(const v1::RevokeTokenRequest& request);
  // These give `take` the record's parts, or the copy's bytes, in order.
  void Export(const v1::ExportRecordRequest& request,
              const std::function<void(v1::SearchRecord)>& take);
  void Backup(const std::function<void(std::string_view)>& take);
  void Upload(const std::string& sha256, const Blob& blob);
  void Upload(const std::string& sha256, std::string_view bytes);
  v1::ImportRecordingResponse Import(v1::Recording recording);

  // Gives up to `limit` entries of a list, as one response. `count` tells how many a response
  // holds.
  template <typename Request, typename Count>
  auto List(Request request, uint64_t limit, const Count& count) {
    decltype(Call(request)) all;
    do {
      request.set_page_size(static_cast<uint32_t>(std::min<uint64_t>(limit - count(all), 1000)));
      auto page = Call(request);
      request.set_page_token(page.next_page_token());
      if constexpr (requires { all.clear_environment(); }) all.clear_environment();
      all.clear_next_page_token();
      all.MergeFrom(page);
    } while (!request.page_token().empty() && std::cmp_less(count(all), limit));
    return all;
  }

  // Shows each state of a job to `show`, until the job ends or `give_up` holds, and returns the
  // last. It rides out a restart of the coordinator. `give_up` is called on another thread.
  v1::Job Watch(uint64_t job, const std::function<void(const v1::Job&)>& show,
                const std::function<bool()>& give_up);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// Gives --server, or else the address of the coordinator that is running on the command's database.
// It is empty if there is neither.
std::string RunningCoordinator(const ClientFlags& arguments);

// Refuses to make a database only to find no `thing` in it.
void RequireDatabase(const ClientFlags& arguments, const char* thing);

}  // namespace warpsweep
