#include "server/rpc/access.h"

#include <grpcpp/generic/generic_stub.h>

#include "core/hash.h"
#include "core/results/result.h"
#include "os/paths.h"
#include "proto/channel.h"
#include "server/scheduling/scheduler.h"
#include "tests/server/fleet.h"

namespace warpsweep {
namespace {

using testing::HasSubstr;

// The least role of each RPC. One that is not here fails the test.
const std::map<v1::Role, std::string> kNeeds{
    {v1::ROLE_READER,
     "GetJob ListJobs WatchJob ListResults GetBest ListWinners DescribeSpace ListKernels "
     "ListWorkers ExportRecording ExportRecord DescribeJob ListHistory ListSweeps GetSweepRun "
     "ListSweepRuns"},
    {v1::ROLE_SUBMITTER, "UploadBlob RemoveData SubmitJob CancelJob RunSweep"},
    {v1::ROLE_WORKER,
     "Register Poll Report ReportCalibration FetchBlob Leave FindUnits StoreUnits OrderCompile"},
    {v1::ROLE_COMPILER, "TakeCompiles FinishCompile"},
    {v1::ROLE_ADMIN,
     "ImportWinners ImportRecording CreateToken ListTokens RevokeToken Backup PinWinner "
     "UnpinWinner AddSweep RemoveSweep"}};

class Tokens : public Fleet {
 protected:
  Tokens() {
    tokens_ = true;
    Restart();
  }

  std::string Add(const std::string& name, v1::Role role) {
    v1::CreateTokenRequest request;
    request.set_name(name);
    request.set_role(role);
    return client_->Call(request).secret();
  }

  void Revoke(const std::string& name) {
    v1::RevokeTokenRequest request;
    request.set_name(name);
    client_->Call(request);
  }

  std::unique_ptr<Session> As(const std::string& secret) {
    return std::make_unique<Session>(
        ClientFlags{.server = Address(),
                    .credentials = {.token = scratch_.Write("token", secret + "\r\n")}},
        Coordinator::Role::kRead);
  }

  // Of any kind of RPC, given one empty message.
  grpc::StatusCode Try(const std::string& method, const std::string& secret) {
    grpc::GenericStub stub(Dial(Address(), {.token = secret}));
    const auto context = CallContext(std::chrono::seconds(60));
    grpc::CompletionQueue queue;
    const auto done = [&] {
      void* tag = nullptr;
      bool ok = false;
      return queue.Next(&tag, &ok) && ok;
    };
    const auto call = stub.PrepareCall(context.get(), method, &queue);
    call->StartCall(this);
    done();
    const grpc::Slice nothing("", 0);
    grpc::ByteBuffer message(&nothing, 1);
    call->WriteLast(message, {}, this);
    for (done(); call->Read(&message, this), done();) {
    }
    grpc::Status status;
    call->Finish(&status, this);
    done();
    return status.error_code();
  }
};

// Of every file of the API, so that a new service cannot be missed either.
std::vector<const google::protobuf::MethodDescriptor*> AllMethods() {
  std::vector<const google::protobuf::MethodDescriptor*> methods;
  for (const auto& entry :
       std::filesystem::directory_iterator(WARPSWEEP_SOURCE_DIR "/proto/warpsweep/v1")) {
    const std::string name = "warpsweep/v1/" + entry.path().filename().string();
    const auto* file = google::protobuf::DescriptorPool::generated_pool()->FindFileByName(name);
    if (file == nullptr) {
      EXPECT_THAT(ReadBytes(entry.path()).value_or(""), testing::Not(HasSubstr("\nservice ")))
          << name;
      continue;
    }
    for (int s = 0; s < file->service_count(); ++s) {
      for (int m = 0; m < file->service(s)->method_count(); ++m)
        methods.push_back(file->service(s)->method(m));
    }
  }
  return methods;
}

TEST_F(Tokens, EveryRpcIsRefusedWithoutItsRole) {
  std::map<v1::Role, std::string> secrets;
  for (const auto& [role, names] : kNeeds) secrets[role] = Add(Word(role), role);
  const std::string revoked = Add("gone", v1::ROLE_ADMIN);
  Revoke("gone");
  size_t listed = 0;
  for (const auto& [role, names] : kNeeds) listed += Split(names, ' ').size();
  EXPECT_EQ(AllMethods().size(), listed);

  for (const auto* method : AllMethods()) {
    const std::string path = "/" + method->service()->full_name() + "/" + method->name();
    SCOPED_TRACE(path);
    const auto needs = std::ranges::find_if(kNeeds, [&](const auto& entry) {
      return std::ranges::count(Split(entry.second, ' '), method->name()) > 0;
    });
    ASSERT_NE(needs, kNeeds.end());
    for (const std::string& secret : {std::string(), std::string("wsw_0"), revoked})
      EXPECT_EQ(Try(path, secret), grpc::UNAUTHENTICATED);
    for (const auto& [role, secret] : secrets) {
      const bool may = role == needs->first || role == v1::ROLE_ADMIN ||
                       (role == v1::ROLE_SUBMITTER && needs->first == v1::ROLE_READER);
      const grpc::StatusCode code = Try(path, secret);
      EXPECT_EQ(code == grpc::PERMISSION_DENIED, !may) << Word(role);
      EXPECT_THAT(code, testing::AnyOf(grpc::OK, grpc::PERMISSION_DENIED, grpc::INVALID_ARGUMENT,
                                       grpc::NOT_FOUND));
    }
  }
  EXPECT_EQ(Try("/grpc.health.v1.Health/Check", ""), grpc::OK);
}

TEST_F(Tokens, OnlyAHashIsStoredAndItOutlivesARestart) {
  const std::string secret = Add("ci", v1::ROLE_READER);
  EXPECT_THAT([&] { Add("ci", v1::ROLE_ADMIN); }, RefusesWith("already"));
  EXPECT_THAT([&] { Add("a b", v1::ROLE_ADMIN); }, RefusesWith("cannot name"));
  const std::string stored = scratch_.Read("fleet.db") + scratch_.Read("fleet.db-wal");
  EXPECT_NE(stored.find(Sha256(secret)), std::string::npos);
  EXPECT_EQ(stored.find(secret.substr(4)), std::string::npos);
  Restart();
  EXPECT_FALSE(As(secret)->Call(v1::ListKernelsRequest()).kernels().empty());
  Revoke("ci");
  EXPECT_NE(Add("ci", v1::ROLE_READER), secret);
  EXPECT_THAT([&] { As(secret)->Call(v1::ListKernelsRequest()); }, RefusesWith("revoked"));
}

TEST_F(Tokens, JobsKeysAndLimitsAreEachSubmittersOwn) {
  const auto first = As(Add("first", v1::ROLE_SUBMITTER));
  const auto second = As(Add("second", v1::ROLE_SUBMITTER));
  v1::SubmitJobRequest submit;
  *submit.mutable_spec() = Spec();
  submit.set_idempotency_key("nightly");
  v1::CancelJobRequest cancel;
  cancel.set_job_id(first->Call(submit).job().id());
  EXPECT_THAT([&] { second->Call(cancel); }, RefusesWith("another's", Error::Kind::kDenied));
  EXPECT_EQ(first->Call(cancel).job().owner(), "first");
  const v1::Job theirs = second->Call(submit).job();
  EXPECT_NE(theirs.id(), cancel.job_id());

  v1::SubmitJobRequest more = submit;
  more.clear_idempotency_key();
  for (size_t i = 1; i < Scheduler::kMaxJobsEach; ++i) second->Call(more);
  EXPECT_THAT([&] { second->Call(more); },
              testing::ThrowsMessage<Error>(HasSubstr("100 of one token's")));
  EXPECT_EQ(second->Call(submit).job().id(), theirs.id()) << "a repeat adds no job";
  EXPECT_TRUE(first->Call(more).resumed());
}

class Sharing : public Tokens {
 protected:
  uint64_t SubmitAs(const std::string& name, int priority = 0) {
    if (!people_.contains(name)) people_[name] = As(Add(name, v1::ROLE_SUBMITTER));
    v1::SubmitJobRequest request;
    *request.mutable_spec() = Spec("7:40");
    request.mutable_spec()->set_priority(priority);
    return people_[name]->Call(request).job().id();
  }

  void Join(FakeDevice& gpu) {
    workers_.emplace_back(
        Address(), gpu,
        Credentials{.token = Add("w" + std::to_string(workers_.size()), v1::ROLE_WORKER)});
  }

  std::map<std::string, std::unique_ptr<Session>> people_;
};

TEST_F(Sharing, GpusAreDividedBetweenOwnersAndThenBetweenTheirJobs) {
  for (const char* name : {"busy", "busy", "busy", "modest"}) SubmitAs(name);
  std::multiset<uint64_t> served;
  for (size_t joined = 1; joined <= 4; ++joined) {
    FakeDevice& gpu = NewGpu();
    gpu.stall_after = 0;
    Join(gpu);
    do {
      served.clear();
      const auto fleet = client_->Call(v1::ListWorkersRequest());
      for (const v1::Worker& worker : fleet.workers()) served.insert(worker.job_id());
    } while (served.contains(0));
  }
  EXPECT_THAT(served, testing::ElementsAre(1, 2, 4, 4));
}

TEST_F(Sharing, OneGpuGoesByPriorityAndThenToWhoeverHasUsedLeast) {
  for (const char* name : {"busy", "busy", "modest"}) SubmitAs(name);
  SubmitAs("busy", 1);
  Join(NewGpu());
  std::map<std::pair<int64_t, int>, uint64_t> ended;
  for (uint64_t id = 1; id <= 4; ++id) {
    const auto time = Await(id).finish_time();
    ended[{time.seconds(), time.nanos()}] = id;
  }
  const auto job = [](uint64_t id) { return testing::Pair(testing::_, id); };
  EXPECT_THAT(ended, testing::ElementsAre(job(4), job(3), job(1), job(2)));
}

TEST_F(Tokens, RevokingEndsAWatch) {
  const auto reader = As(Add("reader", v1::ROLE_READER));
  const uint64_t id = Submit(Spec());
  EXPECT_THAT(
      [&] { reader->Watch(id, [&](const v1::Job&) { Revoke("reader"); }, [] { return false; }); },
      RefusesWith("revoked"));
}

TEST_F(Tokens, AWorkerNeedsItsRole) {
  EXPECT_THAT([&] { LeaseLoop(Address(), NewGpu(), {.token = Add("a", v1::ROLE_SUBMITTER)}); },
              RefusesWith("this needs worker"));
  workers_.emplace_back(Address(), NewGpu(), Credentials{.token = Add("b", v1::ROLE_WORKER)});
  EXPECT_EQ(Items(Finish(Spec()).winner()), 10);
}

TEST(Access, ATokenThatCallsTooOftenWaitsAlone) {
  Access access;
  v1::Token admin;
  admin.set_role(v1::ROLE_ADMIN);
  access.SetTokens({{Sha256("a"), admin}, {Sha256("b"), admin}});
  const auto admitted = [&](const char* header, double now, v1::Role role = v1::ROLE_READER) {
    int calls = 0;
    try {
      for (; calls < 5000; ++calls) access.Admit(header, role, now);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), Error::Kind::kOverLimit);
    }
    return calls;
  };
  EXPECT_EQ(admitted("Bearer a", 50), 1000);
  EXPECT_EQ(admitted("bearer  b", 50), 1000);
  EXPECT_EQ(admitted("Bearer a", 52), 200);
  EXPECT_EQ(admitted("Bearer a", 52, v1::ROLE_WORKER), 5000);
}

}  // namespace
}  // namespace warpsweep
