#include <fmt/core.h>

#include <csignal>

#include "tests/cli/command.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;

// Many samples make a replay last long enough to interrupt.
constexpr const char* kSlow = " --min-samples 1000 --budget 10m --max-variants 300";

class Interruptions : public CommandTest {
 protected:
  int Evaluated() {
    const auto jobs = Json("jobs").at("jobs");
    return jobs.empty() ? 0 : jobs.at(0).at("evaluated").get<int>();
  }

  // Its address.
  std::string ServeOn(const std::string& listen) {
    return Serve("--worker-timeout 2s", listen).at("address");
  }
};

TEST_F(Interruptions, CtrlCOrAKillLeavesAJobThatResumes) {
  const std::string tune = std::string("tune --json --replay REC") + kSlow;
  int seen = 0;
  for (const int signal : {SIGINT, SIGKILL}) {
    const auto running = Start(tune);
    WaitUntil([&] { return Evaluated() > seen; });
    running->process().Signal(signal);
    const Outcome outcome = running->Finish();
    seen = Evaluated();
    ASSERT_LT(seen, 300);
    EXPECT_EQ(outcome.code, 128 + signal);
    if (signal == SIGINT) {
      EXPECT_EQ(outcome.json().at("state"), "cancelled");
    }
  }
  const Outcome resumed = Run(tune);
  EXPECT_THAT(resumed.err, HasSubstr(fmt::format("Resuming job 1 after {} variants", seen)));
  EXPECT_EQ(resumed.json().at("state"), "done");
  EXPECT_EQ(resumed.json().at("evaluated"), 300);
  EXPECT_EQ(resumed.json().at("drafts"), 0);
  EXPECT_EQ(Json("jobs").at("jobs").size(), 1);
}

TEST_F(Interruptions, ARemoteJobSurvivesAKilledCoordinatorAndAKilledWorker) {
  const std::string address = ServeOn("127.0.0.1:0");
  const std::string remote = " --server " + address;
  const auto doomed = Start("worker --replay REC" + remote);
  EXPECT_EQ(Run(std::string("submit scan --arch sm_90") + kSlow + remote).out, "1\n");
  const auto watcher = Start("watch 1 --json" + remote);
  WaitUntil([&] { return Evaluated() > 0; });
  doomed->process().Signal(SIGSTOP);
  const int acknowledged = Evaluated();
  ASSERT_LT(acknowledged, 300);
  server_.reset();
  EXPECT_GE(Evaluated(), acknowledged);

  ServeOn(address);
  const int before = Evaluated();
  doomed->process().Signal(SIGCONT);
  WaitUntil([&] { return Evaluated() > before; });
  doomed->process().Signal(SIGKILL);
  ASSERT_LT(Evaluated(), 300);
  const auto worker = Start("worker --replay REC");  // It finds the coordinator by its database.
  const auto job = watcher->Finish().json();
  EXPECT_EQ(job.at("state"), "done");
  EXPECT_EQ(job.at("evaluated"), 300);
  EXPECT_EQ(Json("best scan" + remote).at("variant"), job.at("winner").at("variant"));
  WaitUntil([&] { return Json("workers" + remote).at("workers").size() == 1; });

  for (Running* each : {worker.get(), server_.get()}) {
    each->process().Signal(SIGTERM);
    EXPECT_EQ(each->Finish().code, 0);
  }
}

TEST_F(Interruptions, OneCoordinatorOwnsADatabaseAndOthersGoThroughIt) {
  EXPECT_THAT(Run("submit reduce").err, HasSubstr("No coordinator is running"));
  ServeOn("127.0.0.1:0");
  const Outcome second = Run("tune --replay REC");
  EXPECT_EQ(second.code, 2);
  EXPECT_THAT(second.err, HasSubstr("in use by another coordinator"));
  EXPECT_EQ(Json("submit scan").at("id"), 2);
  EXPECT_EQ(Json("cancel 1").at("state"), "cancelled");
  EXPECT_EQ(Run("watch 1").code, 1);
}

}  // namespace
}  // namespace warpsweep
