#include "worker/gpu/spec/harness.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "gpu/identity.h"
#include "worker/gpu/spec/files.h"
#include "worker/gpu/spec/pipeline.h"

namespace warpsweep {
namespace {

// The patterns differ, so that integers which neither program writes do not pass as equal.
constexpr uint8_t kVariantPoison = 0xa5;
constexpr uint8_t kReferencePoison = 0x5a;

// In a longer run, what the instruction caches held before is lost in the noise.
constexpr double kLongSeconds = 1e-3;

// A launcher that outlasts the gate this often in a row waits for the GPU, and is timed without it.
constexpr int kMostExpiries = 3;

template <typename Sink>
void AddSample(const gpu::Sample& sample, Sink& sink) {
  sink.add_gpu_seconds(sample.gpu_seconds);
  sink.add_wall_seconds(sample.wall_seconds);
}

std::string On(const Workload& workload, const std::string& wrong) {
  return wrong.empty() || workload.fields().empty()
             ? wrong
             : fmt::format("for {}, {}", WorkloadName(workload), wrong);
}

class OwnHarness : public SpecHarness {
 public:
  OwnHarness(Spec spec, SpecContext context)
      : spec_(std::move(spec)), context_(std::move(context)) {}

  void AddReferences(const link::Prepare& prepare) override {
    references_[prepare.support().code_key()] = prepare.support();
    for (const link::Kernel& other : prepare.other_supports())
      references_[other.code_key()] = other;
  }

  uint64_t BytesNeeded(const std::vector<Workload>& workloads) const override {
    uint64_t bytes = 0;
    for (const Workload& workload : workloads)
      bytes += WorkloadData::Bytes(spec_.Flatten(spec_.base(), workload));
    return bytes;
  }

  uint64_t BytesHeld() const override {
    uint64_t bytes = 0;
    for (const auto& [name, held] : held_) bytes += held.bytes;
    return bytes;
  }

  void Prepare(const std::vector<Workload>& workloads) override {
    wanted_ = workloads;
    std::set<std::string> names;
    std::ranges::transform(workloads, std::inserter(names, names.end()), WorkloadName);
    // A proof comes back to sizes that it has left out, so they stay until a new size needs room.
    if (std::ranges::all_of(names, [&](const std::string& name) { return held_.contains(name); }))
      return;
    std::erase_if(held_, [&](const auto& entry) { return !names.contains(entry.first); });
    for (const Workload& workload : workloads) {
      if (held_.contains(WorkloadName(workload))) continue;
      const spec::Program base = spec_.Flatten(spec_.base(), workload);
      const uint64_t salt = WorkloadName(workload) == salted_ ? salt_ : 0;
      auto data = std::make_unique<WorkloadData>(base, context_, salt);
      if (spec_.NeedsReference()) RunReference(workload, *data);
      for (std::string& warning : data->FitTolerances(base)) warnings_.insert(std::move(warning));
      held_[WorkloadName(workload)] = {std::move(data), WorkloadData::Bytes(base)};
    }
  }

  void Reseed(const Workload& workload, uint64_t salt) override {
    if (salt == salt_ && (salt == 0 || WorkloadName(workload) == salted_)) return;
    if (salt_ != 0) held_.erase(salted_);
    salted_ = WorkloadName(workload);
    salt_ = salt;
    if (salt_ != 0) held_.erase(salted_);
  }

  std::vector<std::string> Warnings() const override {
    return {warnings_.begin(), warnings_.end()};
  }

  std::unique_ptr<Loaded> Load(const link::Launchable& launchable) override {
    return std::make_unique<Kernel>(*this, launchable);
  }

  bool Unharmed() override {
    return std::ranges::all_of(
        held_, [](const auto& entry) { return entry.second.data->Damage().empty(); });
  }

 private:
  struct Held {
    std::unique_ptr<WorkloadData> data;
    uint64_t bytes = 0;
  };

  class Kernel : public Loaded {
   public:
    Kernel(OwnHarness& harness, link::Launchable launchable)
        : harness_(harness),
          launchable_(std::move(launchable)),
          code_(harness.Open(launchable_.kernel())),
          callees_(harness.spec_.Compile(launchable_.variant()).callees) {}

    void Configure(std::span<const uint32_t> /*settings*/) override {}

    std::string Check() override {
      for (const Workload& workload : harness_.wanted_) {
        if (harness_.spec_.CodeKey(workload) != launchable_.kernel().code_key() ||
            !harness_.spec_.Allows(launchable_.variant(), workload))
          continue;
        if (std::string wrong = Check(workload); !wrong.empty()) return wrong;
      }
      return "";
    }

    std::string Check(const Workload& workload) override {
      Run& run = RunFor(workload);
      WorkloadData& data = harness_.DataFor(workload);
      run.pipeline.Restore(data, kVariantPoison);
      run.pipeline.Enqueue(run.pipeline.program().phases, data);
      run.pipeline.CollectVariables(data);
      if (std::string damage = Damage(workload); !damage.empty()) return damage;
      const WorkloadData::Verdict verdict = data.Compare(run.pipeline.program());
      run.max_error = verdict.max_error;
      harness_.context_.progress();
      return On(workload, verdict.wrong);
    }

    void Warm(const Workload& workload) override {
      Run& run = RunFor(workload);
      if (run.seconds > kLongSeconds && !harness_.spec_.message().warm_cache()) return;
      run.pipeline.Restore(harness_.DataFor(workload));
      run.pipeline.Enqueue(run.pipeline.program().phases, harness_.DataFor(workload));
    }

    void Time(const Workload& workload, gpu::Timer& timer, v1::Samples& samples) override {
      Run& run = RunFor(workload);
      const std::vector<spec::Phase>& phases = run.pipeline.program().phases;
      std::vector<gpu::Sample> parts = Pass(workload, timer, timer.profiling());
      gpu::Sample total;
      for (const gpu::Sample& part : parts)
        total = {total.gpu_seconds + part.gpu_seconds, total.wall_seconds + part.wall_seconds};
      AddSample(total, samples);
      run.seconds = total.gpu_seconds;
      samples.set_memory_bytes(run.pipeline.memory_bytes());
      if (run.max_error) samples.set_max_error(*run.max_error);

      const auto timed = std::ranges::count_if(phases, &spec::Phase::timed);
      if (timed < 2) return;
      if (std::ssize(parts) < timed) parts = Pass(workload, timer, true);
      int p = 0;
      for (const spec::Phase& phase : phases) {
        if (!phase.timed) continue;
        if (p == samples.phases_size()) samples.add_phases()->set_name(phase.name);
        AddSample(parts[p], *samples.mutable_phases(p));
        ++p;
      }
    }

    std::string Damage(const Workload& workload) override {
      return On(workload, harness_.DataFor(workload).Damage());
    }

   private:
    struct Run {
      LoadedPipeline pipeline;
      std::optional<double> max_error;
      double seconds = 0;  // This is the time of the last sample.
      int expiries = 0;    // Counts how often in a row the gate expired.
    };

    Run& RunFor(const Workload& workload) {
      const std::string name = WorkloadName(workload);
      if (const auto known = runs_.find(name); known != runs_.end()) return known->second;
      Run run{LoadedPipeline(harness_.spec_.Flatten(launchable_.variant(), workload), callees_,
                             launchable_.kernel(), *code_, harness_.context_.stream)};
      return runs_.emplace(name, std::move(run)).first->second;
    }

    // Runs all phases once. With `apart` it times each phase, and otherwise each stretch that no
    // untimed phase breaks.
    std::vector<gpu::Sample> Pass(const Workload& workload, gpu::Timer& timer, bool apart) {
      Run& run = RunFor(workload);
      for (;; ++run.expiries) {
        const auto samples = TryPass(run, harness_.DataFor(workload), timer, apart);
        harness_.context_.progress();
        if (!samples) continue;
        if (run.expiries < kMostExpiries) run.expiries = 0;
        return *samples;
      }
    }

    // Returns nullopt if a launcher has outlasted the gate.
    std::optional<std::vector<gpu::Sample>> TryPass(Run& run, WorkloadData& data, gpu::Timer& timer,
                                                    bool apart) const {
      LoadedPipeline& pipeline = run.pipeline;
      const bool cold = !harness_.spec_.message().warm_cache();
      pipeline.Restore(data);
      std::vector<gpu::Sample> samples;
      for (std::span<const spec::Phase> left = pipeline.program().phases; !left.empty();) {
        const auto stretch = std::ranges::find(left, false, &spec::Phase::timed) - left.begin();
        const std::span<const spec::Phase> now = left.first(apart || stretch == 0 ? 1 : stretch);
        left = left.subspan(now.size());
        const auto enqueue = [&] { pipeline.Enqueue(now, data, &timer); };
        if (stretch == 0) {
          pipeline.Enqueue(now, data);
        } else if (!pipeline.calls_host_code()) {
          samples.push_back(timer.Take([] {}, enqueue, cold));
        } else if (const auto sample =
                       timer.TakeOfHostCode(enqueue, cold, run.expiries < kMostExpiries)) {
          samples.push_back(*sample);
        } else {
          return std::nullopt;
        }
      }
      return samples;
    }

    OwnHarness& harness_;
    link::Launchable launchable_;
    std::shared_ptr<UserCode> code_;
    std::vector<spec::Callee> callees_;
    std::map<std::string, Run> runs_;  // The key is the WorkloadName.
  };

  // Variants in one binary share its variables, so the binary is loaded once.
  std::shared_ptr<UserCode> Open(const link::Kernel& kernel) {
    std::erase_if(codes_, [](const auto& entry) { return entry.second.expired(); });
    if (auto code = codes_[kernel.binary_path()].lock()) return code;
    auto code = std::make_shared<UserCode>(kernel, context_.stream);
    codes_[kernel.binary_path()] = code;
    // A library cannot be loaded afresh, so the first values of its variables must be kept.
    const auto is_this = [&](const auto& entry) {
      return entry.second.binary_path() == kernel.binary_path();
    };
    if (kernel.host_code() || std::ranges::any_of(references_, is_this)) kept_.push_back(code);
    return code;
  }

  WorkloadData& DataFor(const Workload& workload) { return *held_.at(WorkloadName(workload)).data; }

  void RunReference(const Workload& workload, WorkloadData& data) {
    std::string wrong;
    try {
      context_.progress();
      const link::Kernel& reference = references_.at(spec_.CodeKey(workload));
      const std::shared_ptr<UserCode> code = Open(reference);
      LoadedPipeline pipeline(spec_.FlattenReference(workload), spec_.CompileReference().callees,
                              reference, *code, context_.stream);
      pipeline.Restore(data, kReferencePoison);
      pipeline.Enqueue(pipeline.program().phases, data);
      pipeline.CollectVariables(data);
      data.KeepAsExpected(pipeline.program());
      wrong = data.Damage();
      if (wrong.empty()) wrong = FindNan(pipeline.program(), data);
    } catch (const std::runtime_error& error) {
      wrong = error.what();
    }
    if (wrong.empty()) return;
    throw Failed("the {} failed: {}", spec_.message().reference().empty() ? "base" : "reference",
                 On(workload, wrong));
  }

  // Compares the reference's output with itself, where only a NaN can differ.
  static std::string FindNan(spec::Program program, const WorkloadData& data) {
    std::erase_if(program.comparisons,
                  [](const spec::Comparison& c) { return c.expected.has_value(); });
    const std::string wrong = data.Compare(program).wrong;
    return wrong.empty() ? "" : wrong.substr(0, wrong.find(' ')) + " is NaN, or was never written";
  }

  Spec spec_;
  std::map<std::string, link::Kernel> references_;  // The key is the code key.
  SpecContext context_;
  std::vector<Workload> wanted_;
  std::map<std::string, Held> held_;  // The key is the WorkloadName.
  std::string salted_;                // Names the workload that has the salt.
  uint64_t salt_ = 0;
  std::set<std::string> warnings_;
  std::map<std::string, std::weak_ptr<UserCode>> codes_;  // The key is the binary's path.
  std::vector<std::shared_ptr<UserCode>> kept_;
};

}  // namespace

std::unique_ptr<SpecHarness> MakeSpecHarness(const link::Prepare& prepare, cudaStream_t stream,
                                             std::function<void()> progress) {
  Spec spec = ReadOwnSpec(prepare.blobs(), prepare.problem())
                  .OnCard(gpu::Attribute(cudaDevAttrMultiProcessorCount));
  SpecContext context{stream, prepare.blobs(), std::move(progress)};
  return std::make_unique<OwnHarness>(std::move(spec), std::move(context));
}

}  // namespace warpsweep
