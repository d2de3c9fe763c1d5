#include "server/rpc/watches.h"

#include <google/protobuf/util/message_differencer.h>

#include "core/error.h"
#include "core/results/result.h"

namespace warpsweep {
namespace {

constexpr std::chrono::milliseconds kWatchPeriod{50};
constexpr uint64_t kRoundsPerRecheck = 20;
constexpr CallRule kWatchRule{.kind = CallRule::Kind::kWatch, .most_bytes = 1024};

}  // namespace

struct Watches::Watch {
  // An operation is under way in every stage but kIdle and kOver.
  enum class Stage : uint8_t { kAccepting, kReading, kIdle, kWriting, kEnding, kOver };

  // The queue gives these back.
  struct Tag {
    Watch* watch;
  };

  Tag operation{this};
  Tag call_done{this};
  std::list<Watch>::iterator place;
  Stage stage = Stage::kAccepting;
  bool done = false;  // gRPC has said that the call is over.
  grpc::ServerContext context;
  RpcService::AsyncStream stream{&context};
  grpc::ByteBuffer request;
  RpcGuard::Pass pass;
  uint64_t job = 0;
  uint64_t version = 0;  // It has been sent this state of the job.
  bool last = false;     // That state was the job's last.
};

Watches::Watches(RpcService& service, RpcGuard& guard, const Backend& backend,
                 std::unique_ptr<grpc::ServerCompletionQueue> queue)
    : guard_(guard),
      backend_(backend),
      accept_(service.Async(*v1::WatchJobRequest::descriptor())),
      queue_(std::move(queue)) {}

Watches::~Watches() {
  thread_ = {};
  queue_->Shutdown();
  void* tag = nullptr;
  for (bool ok = false; queue_->Next(&tag, &ok);) {
  }
}

void Watches::Start() {
  Accept();
  thread_ = std::jthread([this] { Serve(); });
}

void Watches::Accept() {
  Watch& watch = watches_.emplace_back();
  watch.place = std::prev(watches_.end());
  watch.context.AsyncNotifyWhenDone(&watch.call_done);
  accept_(watch.context, watch.stream, *queue_, &watch.operation);
}

void Watches::Serve() {
  using std::chrono::steady_clock;
  // One entry always waits for the next call, until the server shuts down.
  for (auto due = steady_clock::now(); !watches_.empty();) {
    if (const auto start = steady_clock::now(); start >= due) {
      UpdateAll();
      // However many jobs are watched, reading them takes at most half of a core.
      const auto end = steady_clock::now();
      due = end + std::max<steady_clock::duration>(kWatchPeriod, end - start);
    }
    void* given = nullptr;
    bool ok = false;
    const auto deadline = std::chrono::system_clock::now() + (due - steady_clock::now());
    if (queue_->AsyncNext(&given, &ok, deadline) != grpc::CompletionQueue::GOT_EVENT) continue;
    Watch& watch = *static_cast<Watch::Tag*>(given)->watch;
    if (given == &watch.call_done) {
      watch.done = true;
    } else {
      Continue(watch, ok);
    }
    if (watch.done && (watch.stage == Watch::Stage::kIdle || watch.stage == Watch::Stage::kOver))
      watches_.erase(watch.place);
  }
}

void Watches::Continue(Watch& watch, bool ok) {
  using Stage = Watch::Stage;
  const Stage ended = std::exchange(watch.stage, Stage::kOver);
  if (ended == Stage::kAccepting) {
    // gRPC does not report the end of a call that never began.
    if (!ok) {
      watch.done = true;
      return;
    }
    Accept();
    Guarded(watch, [&] {
      watch.pass = guard_.Admit(AuthorizationOf(watch.context), kWatchRule);
      watch.stage = Stage::kReading;
      watch.stream.Read(&watch.request, &watch.operation);
    });
  } else if (ended == Stage::kReading) {
    Guarded(watch, [&] {
      if (!ok) throw BadInput("the call has no request");
      v1::WatchJobRequest request;
      ParseRequest(guard_, watch.request, kWatchRule.most_bytes, request);
      watch.job = request.job_id();
      watch.stage = Stage::kIdle;
      jobs_[watch.job].round = 0;  // Its first state must be no older than the call.
      Update(watch);
    });
  } else if (ended == Stage::kWriting && ok) {
    watch.stage = Stage::kIdle;
    if (watch.last) End(watch, grpc::Status::OK);
  }
}

void Watches::Update(Watch& watch) {
  State& state = jobs_[watch.job];
  if (state.round != round_) {
    v1::WatchJobResponse fresh;
    *fresh.mutable_job() = backend_.LoadJob(watch.job);
    state.round = round_;
    if (!google::protobuf::util::MessageDifferencer::Equals(fresh, state.response)) {
      state.response = std::move(fresh);
      state.bytes = Serialize(state.response);
      ++state.version;
    }
  }
  if (watch.stage != Watch::Stage::kIdle || watch.version == state.version) return;
  watch.version = state.version;
  watch.last = HasEnded(state.response.job().state());
  watch.stage = Watch::Stage::kWriting;
  watch.stream.Write(state.bytes, &watch.operation);
}

void Watches::UpdateAll() {
  ++round_;
  std::set<uint64_t> watched;
  for (Watch& watch : watches_) {
    watched.insert(watch.job);
    if (watch.stage != Watch::Stage::kIdle) continue;
    Guarded(watch, [&] {
      if (round_ % kRoundsPerRecheck == 0)
        guard_.Recheck(AuthorizationOf(watch.context), kWatchRule.role);
      Update(watch);
    });
  }
  std::erase_if(jobs_, [&](const auto& entry) { return !watched.contains(entry.first); });
}

void Watches::Guarded(Watch& watch, absl::FunctionRef<void()> step) {
  if (const grpc::Status status = guard_.Run(step); !status.ok()) End(watch, status);
}

void Watches::End(Watch& watch, const grpc::Status& status) {
  guard_.Count(status);
  watch.stage = Watch::Stage::kEnding;
  watch.stream.Finish(status, &watch.operation);
}

}  // namespace warpsweep
