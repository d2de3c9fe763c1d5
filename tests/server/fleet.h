#pragma once

#include <gmock/gmock.h>

#include <list>

#include "cli/client/session.h"
#include "core/text.h"
#include "formats/spec/spec_file.h"
#include "os/clock.h"
#include "tests/support/expect.h"
#include "tests/support/fake_device.h"
#include "tests/support/scratch.h"
#include "tests/support/test_clock.h"
#include "worker/lease_loop.h"

namespace warpsweep {

// A real coordinator and database, a client over gRPC, and workers on fake GPUs.
class Fleet : public testing::Test {
 protected:
  Fleet() { Restart(); }

  // On the same database and address.
  void Restart() {
    coordinator_.reset();
    coordinator_ =
        std::make_unique<Coordinator>(Coordinator::Options{.database = scratch_.Path("fleet.db"),
                                                           .listen = Address(),
                                                           .tokens = tokens_,
                                                           .worker_seconds = worker_seconds_,
                                                           .keep_seconds = keep_seconds_,
                                                           .reference_gpus = reference_gpus_,
                                                           .clock = &clock_});
    client_ = std::make_unique<Session>(
        ClientFlags{.server = Coordinator::AddressFor(scratch_.Path("fleet.db"))},
        Coordinator::Role::kRead);
  }

  std::string Address() const { return "unix:" + scratch_.Path("socket"); }

  // More items are faster: 10% at ipt 10.
  FakeDevice& NewGpu() {
    FakeDevice& gpu = gpus_.emplace_back();
    gpu.speedup = [](const v1::Variant& variant, uint64_t) {
      return 0.6 + 0.05 * IntParam(variant, "ipt");
    };
    return gpu;
  }

  void Attach(FakeDevice& gpu) { workers_.emplace_back(Address(), gpu); }

  // Of a type that has no shipped winner.
  static v1::Problem Reduce() {
    v1::Problem problem;
    problem.set_kernel("reduce");
    (*problem.mutable_options())["type"] = "u32";
    return problem;
  }

  // A reduce of one thread count and vector width, at two sizes.
  static v1::JobSpec Spec(const std::string& items = "7:10") {
    v1::JobSpec spec;
    *spec.mutable_problem() = Reduce();
    spec.mutable_params()->insert({{"ipt", items}, {"tpb", "128"}, {"ipv", "1"}});
    spec.add_sizes(1 << 20);
    spec.add_sizes(1 << 24);
    return spec;
  }

  // Sends a spec, whose files are in the scratch folder.
  v1::JobSpec Upload(const std::string& toml) {
    return UploadFile(scratch_.Write("job.toml", toml));
  }

  v1::JobSpec UploadFile(const std::string& path) {
    const LoadedSpec loaded = ReadSpec(path);
    v1::JobSpec spec;
    // The coordinator fills in the rest.
    spec.mutable_problem()->set_spec_sha256(loaded.spec.problem().spec_sha256());
    client_->Upload(spec.problem().spec_sha256(), loaded.spec.Blob());
    for (const auto& [sha256, blob] : loaded.blobs) client_->Upload(sha256, blob);
    return spec;
  }

  uint64_t Submit(const v1::JobSpec& spec) {
    v1::SubmitJobRequest request;
    *request.mutable_spec() = spec;
    return client_->Call(request).job().id();
  }

  // The first state for which `reached` holds, or that in which the job ends.
  v1::Job Await(uint64_t id, const std::function<bool(const v1::Job&)>& reached = {}) {
    std::atomic<bool> done = false;
    const double end = SteadySeconds() + 500;
    return client_->Watch(
        id, [&](const v1::Job& job) { done = done || (reached && reached(job)); },
        [&] { return done || SteadySeconds() > end; });
  }

  v1::Search Finish(const v1::JobSpec& spec) {
    const v1::Job job = Await(Submit(spec));
    EXPECT_EQ(job.state(), v1::JOB_STATE_DONE) << job.message();
    return job.searches().empty() ? v1::Search() : *job.searches().rbegin();
  }

  v1::GetBestResponse Best(uint64_t size = 0, const std::string& arch = "",
                           const std::string& gpu = "") {
    v1::GetBestRequest request;
    *request.mutable_problem() = Reduce();
    request.set_size(size);
    request.set_arch(arch);
    request.set_gpu(gpu);
    return client_->Call(request);
  }

  // The ipt of a result; 0 for the base.
  static int Items(const v1::Result& result) {
    return result.variant() == kBase ? 0 : IntParam(VariantOf(result), "ipt");
  }

  // Lets time pass until the condition holds. The steps are too short to pass for a stopped
  // process.
  void PassTimeUntil(const std::function<bool()>& reached) {
    WaitUntil([&] {
      if (reached()) return true;
      clock_.skipped_seconds += worker_seconds_ / 50;
      return false;
    });
  }

  int CountWorkers() { return client_->Call(v1::ListWorkersRequest()).workers_size(); }

  static void WaitUntil(const std::function<bool()>& reached) {
    const double end = SteadySeconds() + 120;
    while (!reached() && SteadySeconds() < end)
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    ASSERT_LT(SteadySeconds(), end);
  }

  Scratch scratch_;
  TestClock clock_;
  bool tokens_ = false;
  double worker_seconds_ = 10;
  double keep_seconds_ = 0;
  std::vector<std::string> reference_gpus_;
  std::unique_ptr<Coordinator> coordinator_;
  std::unique_ptr<Session> client_;
  std::list<FakeDevice> gpus_;
  std::list<LeaseLoop> workers_;
};

}  // namespace warpsweep
