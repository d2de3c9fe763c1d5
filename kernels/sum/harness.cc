#include "kernels/sum/harness.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/workload.h"
#include "gpu/check.h"
#include "gpu/guarded_buffer.h"
#include "kernels/sum/options.h"
#include "kernels/sum/reference.h"

namespace warpsweep::sum {
namespace {

// A round size, a prime that no tile divides, and less than one tile.
constexpr uint64_t kOddSize = 1'000'003;
constexpr std::array<uint64_t, 3> kCheckSizes{1 << 22, kOddSize, 29};

constexpr uint64_t kWarmSize = 8'000'009;

// Enough for the tile states of any variant in the default ranges, so that it seldom moves.
uint64_t TempBytes(uint64_t elements) { return elements / 12 + (1 << 20); }

class SumHarness : public Harness {
 public:
  SumHarness(const v1::Problem& problem, cudaStream_t stream, Output output, Bind bind)
      : options_(problem), stream_(stream), output_(output), bind_(bind) {
    if (options_.type.floating) {
      rounded_ = std::make_unique<Reference>(options_.type.id, Reference::Values::kRounded,
                                             kOddSize, stream);
    }
    Grow(kCheckSizes[0]);
  }

  uint64_t BytesNeeded(const Workload& workload) const override {
    return Bytes(Elements(workload));
  }
  uint64_t BytesHeld() const override { return exact_ ? Bytes(exact_->elements()) : 0; }
  void Prepare(const Workload& workload) override { Grow(Elements(workload)); }

  std::unique_ptr<Loaded> Load(const gpu::Library& library,
                               const std::vector<std::string>& symbols) override {
    return std::make_unique<Kernel>(*this, bind_(library, symbols, stream_));
  }

 private:
  class Kernel : public Loaded {
   public:
    Kernel(SumHarness& harness, Bound bound) : harness_(harness), bound_(std::move(bound)) {}

    void Configure(std::span<const uint32_t> settings) override {
      settings_.assign(settings.begin(), settings.end());
    }

    std::string Check() override {
      for (const uint64_t elements : kCheckSizes) {
        if (std::string wrong = Check(*harness_.exact_, elements); !wrong.empty()) return wrong;
      }
      return harness_.rounded_ ? Check(*harness_.rounded_, kOddSize) : "";
    }

    std::string Check(const Workload& workload) override {
      return Check(*harness_.exact_, Elements(workload));
    }

    void Warm(const Workload& workload) override {
      WriteSettings();
      Launch(MakeCall(*harness_.exact_, std::min(Elements(workload), kWarmSize)));
    }

    gpu::Sample Time(const Workload& workload, gpu::Timer& timer) override {
      const Call call = MakeCall(*harness_.exact_, Elements(workload));
      return timer.Take([&] { WriteSettings(); }, [&] { Launch(call); });
    }

   private:
    // Also makes room for the temporary storage.
    Call MakeCall(const Reference& reference, uint64_t elements) {
      const Options& options = harness_.options_;
      Call call{options.type.id,   options.offset_bytes, nullptr,  &temp_bytes_,
                reference.input(), harness_.out_.data(), elements, harness_.stream_};
      Launch(call);
      harness_.temp_.Reserve(temp_bytes_);
      call.temp = harness_.temp_.data();
      return call;
    }

    void Launch(const Call& call) const { gpu::Check(bound_.dispatch(call), "launching"); }

    // After the flush, so that reading them does not cost a trip to DRAM that the exact kernel is
    // spared.
    void WriteSettings() const {
      if (settings_.empty()) return;
      const size_t bytes = std::min(bound_.settings.size(), settings_.size() * sizeof(uint32_t));
      gpu::Check(cudaMemcpyAsync(bound_.settings.data(), settings_.data(), bytes,
                                 cudaMemcpyHostToDevice, harness_.stream_),
                 "writing the settings");
    }

    std::string Check(const Reference& reference, uint64_t elements) {
      cudaStream_t stream = harness_.stream_;
      const Call call = MakeCall(reference, elements);
      // All ones are NaN. An integer may equal any pattern by chance, so that one changes.
      const uint8_t poison = harness_.options_.type.floating ? 0xff : 0xa5 + elements % 61;
      harness_.out_.Poison(harness_.OutputBytes(elements), poison, stream);
      harness_.temp_.Poison(temp_bytes_, poison, stream);
      WriteSettings();
      Launch(call);
      if (const auto wrong = reference.Compare(harness_.output_, call.out, elements)) {
        return fmt::format("for {} elements, output {} is {} but should be {}", elements,
                           wrong->index, wrong->got, wrong->expected);
      }
      if (!harness_.out_.GuardsIntact(stream)) {
        return fmt::format("for {} elements, it wrote outside its output", elements);
      }
      if (!harness_.temp_.GuardsIntact(stream)) {
        return fmt::format("for {} elements, it wrote outside its temporary storage", elements);
      }
      return "";
    }

    SumHarness& harness_;
    Bound bound_;
    std::vector<uint32_t> settings_;
    size_t temp_bytes_ = 0;
  };

  uint64_t OutputBytes(uint64_t elements) const {
    return (output_ == Output::kTotal ? 1 : elements) * options_.type.bytes;
  }

  uint64_t Bytes(uint64_t elements) const {
    return elements * options_.type.bytes + Reference::OverheadBytes(elements) +
           OutputBytes(elements) + TempBytes(elements);
  }

  // Every size uses the start of the same input.
  void Grow(uint64_t elements) {
    if (exact_ && exact_->elements() >= elements) return;
    exact_.reset();
    out_.Reserve(OutputBytes(elements));
    temp_.Reserve(TempBytes(elements));
    exact_ =
        std::make_unique<Reference>(options_.type.id, Reference::Values::kExact, elements, stream_);
  }

  Options options_;
  cudaStream_t stream_;
  Output output_;
  Bind bind_;
  std::unique_ptr<Reference> exact_;
  std::unique_ptr<Reference> rounded_;
  gpu::GuardedBuffer out_;
  gpu::GuardedBuffer temp_;
};

}  // namespace

std::unique_ptr<Harness> MakeHarness(const v1::Problem& problem, cudaStream_t stream, Output output,
                                     Bind bind) {
  return std::make_unique<SumHarness>(problem, stream, output, bind);
}

}  // namespace warpsweep::sum
