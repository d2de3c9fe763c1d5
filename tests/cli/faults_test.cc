// Kills and stops a real coordinator and its workers at random. $WARPSWEEP_FAULTS sets how often,
// and $WARPSWEEP_SEED the order.

#include <absl/strings/numbers.h>
#include <grpcpp/client_context.h>

#include <csignal>

#include "core/random.h"
#include "db/database.h"
#include "formats/recording_file.h"
#include "proto/channel.h"
#include "tests/cli/command.h"
#include "warpsweep/v1/worker_service.grpc.pb.h"
#include "worker/executor.h"
#include "worker/replay/replay_device.h"

namespace warpsweep {
namespace {

using namespace std::chrono_literals;

constexpr int kVariants = 1200;  // Of the recording.

uint64_t Setting(const char* name, uint64_t usual) {
  uint64_t number = 0;
  return absl::SimpleAtoi(GetEnv(name), &number) ? number : usual;
}

// A worker that reports late, and repeats old reports. It notes what was acknowledged.
class SloppyWorker {
 public:
  SloppyWorker(const std::string& address, uint64_t seed)
      : stub_(v1::WorkerService::NewStub(Dial(address))),
        random_(seed),
        thread_([this](const std::stop_token& stop) {
          while (!stop.stop_requested()) Step();
        }) {}

  // The number of measurements, by lease.
  std::map<uint64_t, int> Finish() {
    thread_ = {};
    return acknowledged_;
  }

 private:
  void Step() {
    v1::PollRequest poll;
    poll.set_worker_id(id_);
    v1::PollResponse answer;
    if (!stub_->Poll(CallContext(2s).get(), poll, &answer).ok()) {
      v1::RegisterRequest request = device_->Describe();
      request.set_protocol_version(kProtocolVersion);
      v1::RegisterResponse registered;
      if (stub_->Register(CallContext(2s).get(), request, &registered).ok())
        id_ = registered.worker_id();
      return std::this_thread::sleep_for(20ms);
    }
    for (const v1::Lease& lease : answer.leases()) {
      reports_.emplace_back(Executor(*device_).Execute(lease, {})).set_worker_id(id_);
      if (lease.has_screen() && random_.Below(8) == 0) std::this_thread::sleep_for(1200ms);
      Report(reports_.back());
      Report(reports_[random_.Below(reports_.size())]);
    }
  }

  void Report(const v1::ReportRequest& report) {
    v1::ReportResponse response;
    if (!stub_->Report(CallContext(2s).get(), report, &response).ok()) return;
    EXPECT_TRUE(response.accepted() || !acknowledged_.contains(report.lease_id()));
    if (response.accepted()) acknowledged_[report.lease_id()] = report.screen().measurements_size();
  }

  std::unique_ptr<v1::WorkerService::Stub> stub_;
  std::unique_ptr<Device> device_ = MakeReplayDevice(ReadRecording(kShippedRecording));
  Random random_;
  uint64_t id_ = 0;
  std::vector<v1::ReportRequest> reports_;
  std::map<uint64_t, int> acknowledged_;
  std::jthread thread_;
};

class RandomFaults : public CommandTest {
 protected:
  // The first is the coordinator. A worker that finds none at its start gives up.
  void Revive() {
    for (size_t i = 0; i < processes_.size(); ++i) {
      if (processes_[i] && !processes_[i]->process().Wait(0)) continue;
      processes_[i] = Start(i == 0 ? "serve --worker-timeout 1s --listen " + address_
                                   : "worker --replay REC --server " + address_);
      if (i == 0) WaitUntil([&] { return processes_[0]->out().ends_with('\n'); });
    }
  }

  int Unfinished() {
    const auto jobs = Json("jobs --limit 100000").at("jobs");
    return static_cast<int>(
        std::ranges::count(jobs, nullptr, [](const auto& job) { return job.at("finish_time"); }));
  }

  const std::string address_ = "unix:" + data_.Path("socket");
  std::array<std::unique_ptr<Running>, 3> processes_;
};

TEST_F(RandomFaults, NoAcknowledgedResultIsLostOrCountedTwiceAndEveryJobEnds) {
  Random random(Setting("WARPSWEEP_SEED", 1));
  Revive();
  SloppyWorker sloppy(address_, random.Next());
  for (uint64_t left = Setting("WARPSWEEP_FAULTS", 12); left > 0; --left) {
    for (int open = Unfinished(); open < 2; ++open)
      Json("submit scan --strategy exhaustive --min-samples 200 --fresh");
    std::this_thread::sleep_for(random.Below(400) * 1ms);
    Process& victim = processes_[random.Below(processes_.size())]->process();
    if (random.Below(2) == 0) {
      victim.End();
    } else {
      victim.Signal(SIGSTOP);
      std::this_thread::sleep_for(random.Below(1800) * 1ms);
      victim.Signal(SIGCONT);
    }
    Revive();
  }
  WaitUntil([&] {
    Revive();
    return Unfinished() == 0;
  });
  const std::map<uint64_t, int> acknowledged = sloppy.Finish();

  const auto db = db::Open(data_.Path("test.db"), false);
  EXPECT_EQ(db->Run("SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
  EXPECT_FALSE(acknowledged.empty());
  std::map<uint64_t, uint64_t> stored;
  for (db::Query rows = db->Select("SELECT lease FROM results"); rows.Step();)
    ++stored[rows.Integer(0)];
  for (const auto& [lease, count] : acknowledged) EXPECT_EQ(stored[lease], count) << lease;
  const auto jobs = Json("jobs --limit 100000").at("jobs");
  for (const auto& job : jobs) {
    EXPECT_EQ(job.at("state"), "done") << job.at("message");
    EXPECT_EQ(job.at("evaluated"), kVariants);
  }
  EXPECT_EQ(db->Run("SELECT count(*) FROM results"), kVariants * jobs.size());
}

}  // namespace
}  // namespace warpsweep
