#include "worker/gpu/compile/compile_pool.h"

#include <absl/cleanup/cleanup.h>

#include <future>

#include "core/hash.h"
#include "core/results/result.h"
#include "core/text.h"
#include "os/clock.h"
#include "worker/checked_device.h"
#include "worker/gpu/compile/compiler.h"
#include "worker/gpu/compile/compiler_count.h"
#include "worker/gpu/compile/nvrtc.h"
#include "worker/gpu/compile/probes.h"
#include "worker/gpu/farm/portable.h"

namespace warpsweep {
namespace {

// NVRTC chases pointers through a heap that it frees after each kernel. Huge pages that stay spare
// it most page faults and TLB misses.
constexpr const char* kMallocTuning =
    "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=33554432:"
    "glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=268435456";

constexpr const char* kKilledAlone =
    "its compiler was killed again when it ran alone; give the worker more memory";

constexpr double kTrimSeconds = 300;
constexpr int kMostHeaders = 32;
constexpr absl::Duration kStopCheck = absl::Milliseconds(50);

std::string FirstError(const std::string& log) {
  const std::vector<std::string> lines = Split(log, '\n');
  const auto found = std::ranges::find_if(lines, [](const std::string& line) {
    const auto marks = {"error", "undefined reference", "multiple definition", "cannot find -l"};
    return !line.starts_with("ptxas info") && std::ranges::any_of(marks, [&](const char* mark) {
      return line.find(mark) != std::string::npos;
    });
  });
  std::string line = found == lines.end() ? lines.front() : *found;
  // ptxas puts a mangled name of hundreds of characters before the cause.
  if (const size_t name = line.find(" '_Z"); name != std::string::npos) {
    line.erase(name, line.find('\'', name + 2) + 1 - name);
  }
  return line;
}

}  // namespace

CompilePool::CompilePool(Options options)
    : options_(std::move(options)),
      toolkit_(FindToolkit()),
      nvrtc_version_(Nvrtc(toolkit_).Version()),
      cache_(options_.cache),
      nvcc_(RecentProbe(toolkit_, cache_)),
      size_(options_.compilers == kAsManyAsFit ? CompilersThatFit(has_nvcc(), options_.cgroups)
                                               : options_.compilers),
      cccl_version_(CcclVersion(toolkit_)),
      idle_(size_) {
  std::filesystem::create_directory(trees());
}

std::filesystem::path CompilePool::trees() const { return TreesFolder(scratch_.path()); }

std::string CompilePool::nvcc_note() const {
  if (nvcc_.fault.empty()) return "";
  return fmt::format("NVRTC builds the finalists too, since {} cannot compile a small kernel: {}",
                     toolkit_.nvcc.string(), nvcc_.fault);
}

v1::Toolchain CompilePool::Toolchain(int arch) const {
  v1::Toolchain toolchain;
  toolchain.set_nvrtc(nvrtc_version_);
  toolchain.set_nvcc(nvcc_.version);
  toolchain.set_cccl(cccl_version_);
  for (const std::string& flag : CodeFlags(arch)) toolchain.add_flags(flag);
  return toolchain;
}

CompilePool::Compiler CompilePool::Start() const {
  Compiler compiler{std::make_unique<TempFolder>(scratch_.path())};
  std::vector<std::string> environment = LibraryEnvironment();
  environment.emplace_back(kMallocTuning);
  compiler.process = std::make_unique<Process>(
      Process::Options{.command = {options_.program, "compiler", toolkit_.nvrtc, toolkit_.include,
                                   toolkit_.cccl, toolkit_.nvcc, compiler.scratch->path()},
                       .environment = environment});
  return compiler;
}

std::optional<CompilePool::Compiler> CompilePool::Borrow(Venue venue, const std::stop_token& stop) {
  const bool alone = venue == Venue::kAlone;
  const absl::MutexLock lock(&mutex_);
  const char ticket = 0;
  queue_.push_back(&ticket);
  const size_t needed = alone ? size_ : 1;
  bool goes_out = false;
  while ((lent_alone_ || idle_.size() < needed || queue_.front() != &ticket) &&
         !stop.stop_requested()) {
    goes_out = venue == Venue::kAnywhere && on_farm_ < options_.farm->compilers();
    if (goes_out) break;
    changed_.WaitWithTimeout(&mutex_, kStopCheck);
  }
  std::erase(queue_, &ticket);
  changed_.SignalAll();
  ThrowIfStopped(stop);
  if (goes_out) {
    ++on_farm_;
    return std::nullopt;
  }
  Compiler compiler = std::move(idle_.back());
  idle_.pop_back();
  lent_alone_ = alone;
  if (alone) {
    // An idle compiler keeps its heap.
    for (Compiler& other : idle_) other.process.reset();
  }
  return compiler;
}

link::CompileReply CompilePool::Ask(const link::CompileRequest& request, Venue venue,
                                    const std::stop_token& stop) {
  if (std::optional<Compiler> compiler = Borrow(venue, stop))
    return AskHere(std::move(*compiler), request, stop);
  std::optional<link::CompileReply> reply =
      options_.farm->Compile(request, Toolchain(static_cast<int>(request.arch())), stop);
  {
    const absl::MutexLock lock(&mutex_);
    --on_farm_;
    changed_.SignalAll();
  }
  return reply ? std::move(*reply) : Ask(request, Venue::kHere, stop);
}

link::CompileReply CompilePool::CompileForOthers(link::CompileRequest request,
                                                 const std::stop_token& stop) {
  request.set_only_confined(!options_.allow_unconfined);
  return Ask(request, Venue::kHere, stop);
}

link::CompileReply CompilePool::AskHere(Compiler compiler, const link::CompileRequest& request,
                                        const std::stop_token& stop) {
  const double limit_seconds = options_.limit_seconds * std::max(1, request.units_size());
  bool healthy = false;
  const absl::Cleanup give_back = [&] {
    if (!healthy) compiler.process.reset();
    const absl::MutexLock lock(&mutex_);
    lent_alone_ = false;
    // Compilers with a warm precompiled header are taken first.
    idle_.insert(healthy ? idle_.end() : idle_.begin(), std::move(compiler));
    changed_.SignalAll();
  };
  // Precompiled headers are large, and only a new process gives them up.
  const auto headers = [&] {
    std::error_code ignored;
    return std::distance(std::filesystem::directory_iterator(compiler.scratch->path(), ignored),
                         {});
  };
  if (!compiler.process || compiler.process->Wait(0) || headers() > kMostHeaders)
    compiler = Start();

  const double start = SteadySeconds();
  const uint64_t kills = options_.cgroups.MemoryKills();
  Link& link = compiler.process->link();
  link.Send(request);
  // Stopping kills the compiler. It loses its precompiled header, but frees a core at once.
  while (!link.Readable(absl::ToDoubleSeconds(kStopCheck)) &&
         SteadySeconds() - start < limit_seconds) {
    ThrowIfStopped(stop);
  }
  link::CompileReply reply;
  const Link::Outcome outcome = link.Receive(reply, link.Readable(0) ? limit_seconds : 0);
  reply.set_seconds(SteadySeconds() - start);
  if (outcome == Link::Outcome::kTimedOut) {
    reply.set_log(fmt::format("the compiler did not finish in {:g} s", limit_seconds));
    reply.set_timed_out(true);
  } else if (outcome == Link::Outcome::kClosed) {
    reply.set_log("the compiler " + compiler.process->End());
    reply.set_died(true);
    reply.set_killed(compiler.process->Wait(0) == Process::kKilled);
  } else if (!reply.error().empty()) {
    throw Failed("the compiler does not work: {}", reply.error());
  } else {
    healthy = true;
    sandboxed_ = reply.sandboxed();
    // The host compiler gives its usual code for an error when one of its own steps is killed.
    if (request.by_nvcc() && reply.binary().empty() && options_.cgroups.MemoryKills() > kills)
      reply.set_killed(true);
  }
  return reply;
}

void CompilePool::CompileTogether(link::CompileRequest request, const std::vector<Job>& jobs,
                                  const std::stop_token& stop) {
  request.clear_units();
  for (const Job& job : jobs) *request.add_units() = *job.unit;
  link::CompileReply reply =
      Ask(request, options_.farm && IsPortable(request) ? Venue::kAnywhere : Venue::kHere, stop);
  // An earlier variant may have spoilt a compiler that crashes.
  if (reply.died() && !reply.killed() && jobs.size() == 1) reply = Ask(request, Venue::kHere, stop);
  // The kernel kills for lack of memory, so the next try has all of it.
  if (reply.killed()) reply = Ask(request, Venue::kAlone, stop);
  for (const Job& job : jobs)
    job.result->seconds += reply.seconds() / static_cast<double>(jobs.size());

  if (!reply.binary().empty()) return Keep(request, reply, jobs);
  if (jobs.size() > 1) return CompileApart(request, jobs, reply, stop);
  Compiled& result = *jobs.front().result;
  const std::string reason = reply.killed() ? kKilledAlone : FirstError(reply.log());
  result.failure = MakeFailure(v1::VARIANT_STATUS_COMPILE_FAILED, reason, reply.log());
  result.settled = !reply.died() && !reply.timed_out() && !reply.killed();
  if (!options_.farm || !FailsEverywhere(request, reply)) return;
  Farm::Units failed;
  *failed[jobs.front().key].mutable_failure() = *result.failure;
  options_.farm->Store(std::move(failed), "");
}

// The units that the log blames go alone, and the rest together. If it blames none, all go alone.
void CompilePool::CompileApart(const link::CompileRequest& request, const std::vector<Job>& jobs,
                               const link::CompileReply& failed, const std::stop_token& stop) {
  std::vector<std::vector<Job>> groups(1);
  for (uint32_t i = 0; i < jobs.size(); ++i) {
    const bool alone = failed.blamed().empty() || std::ranges::count(failed.blamed(), i) > 0;
    (alone ? groups.emplace_back() : groups.front()).push_back(jobs[i]);
  }
  std::vector<std::future<void>> compiles;
  for (const std::vector<Job>& group : groups) {
    if (group.empty()) continue;
    compiles.push_back(
        std::async(std::launch::async, [&] { CompileTogether(request, group, stop); }));
  }
  for (std::future<void>& compile : compiles) compile.get();
}

void CompilePool::TrimIfDue() {
  if (double last = trimmed_; SteadySeconds() - last > kTrimSeconds &&
                              trimmed_.compare_exchange_strong(last, SteadySeconds())) {
    cache_.Trim(options_.cache_bytes);
  }
}

void CompilePool::Keep(const link::CompileRequest& request, const link::CompileReply& reply,
                       const std::vector<Job>& jobs) {
  TrimIfDue();
  const std::string path = cache_.AddBinary(reply.binary(), reply.kernels().at(0).host_code());
  Farm::Units shared;
  for (size_t i = 0; i < jobs.size(); ++i) {
    link::Kernel& kernel = jobs[i].result->kernel = reply.kernels().at(static_cast<int>(i));
    kernel.set_binary_path(path);
    cache_.Add(jobs[i].key, kernel);
    *shared[jobs[i].key].mutable_kernel() = kernel;
  }
  if (options_.farm && IsShared(request)) options_.farm->Store(std::move(shared), reply.binary());
}

void CompilePool::TakeFromFleet(const link::CompileRequest& request, std::vector<Job>& jobs,
                                const std::stop_token& stop) {
  if (!options_.farm || jobs.empty() || !IsShared(request)) return;
  std::vector<std::string> keys;
  std::ranges::transform(jobs, std::back_inserter(keys), &Job::key);
  const Farm::Units units =
      options_.farm->Find(keys, Toolchain(static_cast<int>(request.arch())), cache_, stop);
  if (!units.empty()) TrimIfDue();
  std::erase_if(jobs, [&](const Job& job) {
    const auto unit = units.find(job.key);
    if (unit == units.end()) return false;
    job.result->kernel = unit->second.kernel();
    if (unit->second.has_failure()) job.result->failure = unit->second.failure();
    return true;
  });
}

std::vector<CompilePool::Job> CompilePool::Claim(std::vector<Job>& jobs) {
  const absl::MutexLock lock(&mutex_);
  std::vector<Job> claimed;
  std::vector<Job> others;
  for (Job& job : jobs) {
    (under_way_.insert(job.key).second ? claimed : others).push_back(std::move(job));
  }
  jobs = std::move(others);
  if (claimed.empty()) changed_.WaitWithTimeout(&mutex_, kStopCheck);
  return claimed;
}

std::vector<Compiled> CompilePool::Compile(const Source& source, int arch,
                                           const std::vector<Symbols>& units,
                                           const std::stop_token& stop) {
  link::CompileRequest request;
  request.set_name(source.name);
  request.set_source(source.text);
  for (const auto& [name, text] : source.headers) {
    link::CompileRequest::File& header = *request.add_headers();
    header.set_name(name);
    header.set_text(text);
  }
  request.set_arch(arch);
  request.mutable_options()->Assign(source.options.begin(), source.options.end());
  request.set_by_nvcc(source.by_nvcc && has_nvcc());
  if (source.library && !has_nvcc())
    throw Failed("{} needs nvcc, which this worker lacks", source.name);
  request.set_library(source.library);
  request.set_draft(source.draft);
  for (const Symbols& symbols : units)
    request.add_units()->mutable_symbols()->Assign(symbols.begin(), symbols.end());
  return Compile(std::move(request), source.by_user, stop);
}

std::vector<Compiled> CompilePool::Compile(link::CompileRequest request, bool by_user,
                                           const std::stop_token& stop) {
  // The key covers all that decides the binary, and not where this machine keeps things.
  const auto units = std::exchange(*request.mutable_units(), {});
  std::string tree_folder = std::exchange(*request.mutable_tree_folder(), {});
  const std::string context =
      Sha256(request.SerializeAsString() + (request.has_user() ? ProbeCode(request) : "")) +
      Toolchain(static_cast<int>(request.arch())).SerializeAsString();
  request.set_tree_folder(std::move(tree_folder));
  request.set_only_confined(by_user && !options_.allow_unconfined);
  std::vector<Compiled> results(units.size());
  std::vector<Job> jobs;
  jobs.reserve(units.size());
  for (int i = 0; i < units.size(); ++i)
    jobs.push_back({Sha256(context + units[i].SerializeAsString()), &units[i], &results[i]});
  const auto cached = [&](const Job& job) {
    const auto kernel = cache_.Find(job.key);
    if (kernel) job.result->kernel = *kernel;
    return kernel.has_value();
  };
  for (std::erase_if(jobs, cached); !jobs.empty(); std::erase_if(jobs, cached)) {
    ThrowIfStopped(stop);
    const std::vector<Job> claimed = Claim(jobs);
    const absl::Cleanup release = [&] {
      const absl::MutexLock lock(&mutex_);
      for (const Job& job : claimed) under_way_.erase(job.key);
      if (!claimed.empty()) changed_.SignalAll();
    };
    // Another thread may have finished a job just before it was claimed.
    std::vector<Job> missing = claimed;
    std::erase_if(missing, cached);
    TakeFromFleet(request, missing, stop);
    if (!missing.empty()) CompileTogether(request, missing, stop);
  }
  return results;
}

}  // namespace warpsweep
