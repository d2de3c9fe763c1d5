// The coordinator's side of compile-only workers, and of the fleet's compile cache.

#include <future>

#include "core/hash.h"
#include "os/paths.h"
#include "server/compiles/exchange.h"
#include "server/compiles/unit_store.h"
#include "tests/server/fleet.h"

namespace warpsweep {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(UnitStores, KeepTheRecentlyUsedWithinTheirSizeAcrossRestarts) {
  const Scratch scratch;
  std::optional<UnitStore> store(std::in_place, scratch.Path("units"), 3 * 4096);
  for (const char* name : {"a", "b", "c"}) store->Add(Sha256(name), name);
  EXPECT_EQ(store->Find(Sha256("a")), "a");
  store->Add(Sha256("d"), "d");
  store->Add(Sha256("huge"), std::string(3 * 4096, 'x'));
  store.emplace(scratch.Path("units"), 3 * 4096);
  EXPECT_EQ(store->bytes(), 3 * 4096);
  EXPECT_EQ(store->Find(Sha256("b")), std::nullopt);
  EXPECT_EQ(store->Find(Sha256("d")), "d");
  std::filesystem::resize_file(scratch.Path("units/" + Sha256("c")), 64);
  EXPECT_EQ(store->Find(Sha256("c")), std::nullopt);
  EXPECT_THAT([&] { store->Add("../fleet.db", ""); }, RefusesWith("SHA-256"));
}

class Exchange : public testing::Test {
 protected:
  v1::TakeCompilesRequest Join(const std::string& nvrtc = "13") {
    v1::TakeCompilesRequest worker;
    worker.mutable_toolchain()->set_nvrtc(nvrtc);
    worker.set_compilers(2);
    worker.set_worker_id(exchange_.TakeCompiles(worker).worker_id());
    return worker;
  }

  std::future<std::string> Order(const std::string& request, double limit = 1000) {
    v1::OrderCompileRequest order;
    order.mutable_toolchain()->set_nvrtc("13");
    order.set_request(request);
    order.set_limit_seconds(limit);
    return std::async(std::launch::async, [this, order] {
      return exchange_.OrderCompile(order, [this] { return cancelled_.load(); }).reply();
    });
  }

  // Waits for one compile, which the worker then holds.
  uint64_t Take(v1::TakeCompilesRequest& worker) {
    v1::TakeCompilesResponse response;
    while (response.compiles().empty()) response = exchange_.TakeCompiles(worker);
    worker.add_held(response.compiles().begin()->first);
    return response.compiles().begin()->first;
  }

  void Finish(const v1::TakeCompilesRequest& worker, uint64_t compile, const std::string& reply) {
    v1::FinishCompileRequest request;
    request.set_worker_id(worker.worker_id());
    request.set_compile_id(compile);
    request.set_reply(reply);
    exchange_.FinishCompile(request);
  }

  TestClock clock_;
  std::atomic<bool> cancelled_ = false;
  CompileExchange exchange_{clock_, 100, [number = uint64_t{0}]() mutable { return ++number; }};
};

TEST_F(Exchange, AnotherToolchainGetsNothing) {
  Join("14");
  EXPECT_EQ(Order("source").get(), "");
}

TEST_F(Exchange, ACompileOutlivesItsWorker) {
  v1::TakeCompilesRequest first = Join();
  auto order = Order("source");
  const uint64_t compile = Take(first);
  clock_.skipped_seconds = 60;
  v1::TakeCompilesRequest second = Join();
  clock_.skipped_seconds = 120;
  EXPECT_EQ(Take(second), compile);
  Finish(first, compile, "late");
  Finish(second, compile, "cubin");
  EXPECT_EQ(order.get(), "cubin");

  order = Order("another");
  Take(second);
  second.set_compilers(0);
  exchange_.TakeCompiles(second);
  EXPECT_EQ(order.get(), "");
  EXPECT_THAT(exchange_.ListWorkers(), IsEmpty());
}

TEST_F(Exchange, WhatNobodyWaitsForIsRevokedAndALaggardRests) {
  v1::TakeCompilesRequest worker = Join();
  for (const char* source : {"a", "b", "c"}) {
    EXPECT_EQ(exchange_.Compilers(worker.toolchain()), 2);
    auto order = Order(source, 20);
    const uint64_t compile = Take(worker);
    cancelled_ = source[0] == 'a';
    if (!cancelled_) clock_.skipped_seconds += 21;
    EXPECT_EQ(order.get(), "");
    cancelled_ = false;
    EXPECT_THAT(exchange_.TakeCompiles(worker).revoked(), ElementsAre(compile));
    worker.clear_held();
  }
  EXPECT_EQ(exchange_.Compilers(worker.toolchain()), 0);
  EXPECT_EQ(exchange_.ListWorkers().at(0).health(), v1::WORKER_HEALTH_SLOW);
  clock_.skipped_seconds += 61;
  EXPECT_EQ(exchange_.Compilers(worker.toolchain()), 2);
}

}  // namespace
}  // namespace warpsweep
