#include "kernels/shared/harness/harness.h"

#include <fmt/core.h>

#include "core/random.h"
#include "kernels/shared/code.h"
#include "kernels/shared/device/shared.h"
#include "kernels/shared/harness/entry.h"
#include "kernels/shared/harness/reference.h"

namespace warpsweep::declared {
namespace {

constexpr int kCallsInARow = 4;
constexpr uint64_t kLongCallSize = 1 << 26;  // From here on, no cache makes a difference.
constexpr uint64_t kStartStep = 4096;        // An input with slack stays aligned in such steps.
constexpr int kReferenceSymbols = 2;

// Holds what the variants of one problem share.
struct Shared {
  const Declaration& declaration;
  std::vector<Workload> small;
  Reference reference;
  gpu::GuardedBuffer storage;
  cudaStream_t stream;
  bool bitwise = false;                      // Quick::base_symbols explains this.
  std::map<std::string, std::string> usual;  // Holds the base's outputs by the workload's name.
  Random random{1};
};

class Launcher : public Loaded {
 public:
  Launcher(Shared& shared, Entry entry) : shared_(shared), entry_(std::move(entry)) {}

  void Configure(std::span<const uint32_t> settings) override {
    settings_.assign(settings.begin(), settings.end());
  }

  std::string Check() override {
    for (const Workload& workload : shared_.small) {
      if (std::string wrong = Check(workload); !wrong.empty()) return wrong;
      if (!shared_.bitwise) continue;
      const std::string name = WorkloadName(workload);
      const std::string outputs = shared_.reference.Outputs(workload);
      if (shared_.usual.try_emplace(name, outputs).first->second != outputs)
        return fmt::format("for {}, its bits are not the base's", name);
    }
    return "";
  }

  std::string Check(const Workload& workload) override {
    const Invocation call = Ready(workload);
    shared_.reference.Poison(workload);
    shared_.storage.Poison(call.storage_bytes, kPoison, shared_.stream);
    WriteSettings();
    Launch(call);
    std::string wrong = shared_.reference.Inspect(workload);
    if (wrong.empty() && !shared_.storage.GuardsIntact(shared_.stream))
      wrong = "it wrote outside its temporary storage";
    return wrong.empty() ? "" : fmt::format("for {}, {}", WorkloadName(workload), wrong);
  }

  void Warm(const Workload& workload) override {
    const Invocation call = Ready(workload);
    WriteSettings();
    if (Elements(workload) < kLongCallSize) Launch(call);
  }

  void Time(const Workload& workload, gpu::Timer& timer, v1::Samples& samples) override {
    Invocation call = Ready(workload);
    const std::vector<uint64_t> data = DrawData(workload);
    call.data = data.data();
    const bool cold = !workload.fields().contains(kWarm);
    const int calls = cold || Elements(workload) >= kLongCallSize ? 1 : kCallsInARow;
    // The settings are written after the flush, so that reading them does not cost a trip to DRAM
    // that the exact kernel is spared.
    const auto stage = [&] {
      WriteSettings();
      if (calls > 1) Launch(call);
    };
    const auto launch = [&] {
      for (int i = 0; i < calls; ++i) Launch(call);
    };
    gpu::Sample sample;
    if (shared_.declaration.synchronises) {
      stage();
      sample = timer.TakeOfHostCode(launch, cold, /*gated=*/false).value();
    } else {
      sample = timer.Take(stage, launch, cold);
    }
    samples.add_gpu_seconds(sample.gpu_seconds / calls);
    samples.add_wall_seconds(sample.wall_seconds / calls);
  }

 private:
  // Returns the workload's `Data`, with each input that has slack moved to a random start.
  std::vector<uint64_t> DrawData(const Workload& workload) {
    const Declaration& declaration = shared_.declaration;
    std::vector<uint64_t> data = shared_.reference.Data(workload);
    for (size_t b = 0; b < declaration.buffers.size(); ++b) {
      const Buffer& buffer = declaration.buffers[b];
      if (!buffer.slack) continue;
      const uint64_t steps = shared_.random.Below(buffer.slack(workload) / kStartStep + 1);
      data[AddressWord(declaration, b)] += steps * kStartStep * ItemBytes(declaration, buffer);
    }
    return data;
  }

  // Returns a call with enough storage. A workload may need kernels that no other does, and loading
  // one must not wait behind the gate. So the first time, this may make the call once.
  Invocation Ready(const Workload& workload) {
    const void* data = shared_.reference.Data(workload).data();
    const auto with_storage = [&](uint64_t bytes) {
      shared_.storage.Reserve(bytes);
      return Invocation{data, shared_.stream, shared_.storage.data(), bytes, 0};
    };
    const std::string name = WorkloadName(workload);
    if (!storage_bytes_.contains(name)) {
      WriteSettings();
      Invocation probe = with_storage(0);
      const cudaError_t error = entry_.call(probe);
      if (probe.wanted_bytes == 0) {
        gpu::Check(error, "launching");
      } else if (entry_.loads_lazily) {
        Launch(with_storage(probe.wanted_bytes));
      }
      storage_bytes_[name] = probe.wanted_bytes;
    }
    return with_storage(storage_bytes_[name]);
  }

  void Launch(Invocation call) const { gpu::Check(entry_.call(call), "launching"); }

  void WriteSettings() const {
    if (settings_.empty()) return;
    gpu::Check(entry_.configure(settings_, shared_.stream), "writing the settings");
  }

  Shared& shared_;
  Entry entry_;
  std::vector<uint32_t> settings_;
  std::map<std::string, uint64_t> storage_bytes_;  // The key is the workload's name.
};

class FamilyHarness : public Harness {
 public:
  FamilyHarness(const Family& family, const v1::Problem& problem, const Module& support,
                cudaStream_t stream, BinderMaker* make_binder)
      : shared_{family.Of(problem),
                family.SmallWorkloads(),
                {family.Of(problem), support, stream},
                {},
                stream} {
    shared_.storage.Reserve(0);
    shared_.reference.Prepare(shared_.small);
    if (make_binder == nullptr) return;
    const Options options(family.info(), problem);
    bind_ = make_binder({options.item.bytes, options.value.bytes, options.offset.bytes,
                         support.After(kReferenceSymbols), stream});
    const std::optional<Quick>& quick = shared_.declaration.quick;
    shared_.bitwise = quick && quick->base_symbols > 0;
    if (!quick || !shared_.bitwise) return;
    const Module base = support.After(static_cast<ptrdiff_t>(support.size()) - quick->base_symbols);
    const std::string wrong = Launcher(shared_, EntryOf(base)).Check();
    if (!wrong.empty()) throw std::runtime_error("the base is wrong: " + wrong);
  }

  uint64_t BytesNeeded(const std::vector<Workload>& workloads) const override {
    return shared_.reference.BytesNeeded(workloads);
  }

  uint64_t BytesHeld() const override {
    return shared_.reference.BytesHeld() + shared_.storage.capacity();
  }

  void Prepare(const std::vector<Workload>& workloads) override {
    shared_.reference.Prepare(workloads);
  }

  std::unique_ptr<Loaded> Load(const Module& compiled) override {
    return std::make_unique<Launcher>(shared_, EntryOf(compiled));
  }

 private:
  Entry EntryOf(const Module& compiled) const {
    return bind_ ? EntryOfKernels(shared_.declaration, bind_(compiled)) : EntryOfLibrary(compiled);
  }

  Shared shared_;
  Binder bind_;
};

}  // namespace

std::unique_ptr<Harness> MakeHarness(const Family& family, const v1::Problem& problem,
                                     const Module& support, cudaStream_t stream,
                                     BinderMaker* make_binder) {
  return std::make_unique<FamilyHarness>(family, problem, support, stream, make_binder);
}

}  // namespace warpsweep::declared
