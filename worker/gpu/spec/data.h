#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gpu/guarded_buffer.h"
#include "gpu/inspect.h"
#include "spec/data/relocation.h"
#include "spec/data/tolerance.h"
#include "spec/program.h"

namespace warpsweep {

// Holds what a spec's harness lends to its parts.
struct SpecContext {
  cudaStream_t stream = nullptr;
  std::filesystem::path blobs;     // This folder holds the data files.
  std::function<void()> progress;  // Long work must call this often.
};

// Owns one workload's buffers on the GPU, which all variants share, with their initial and expected
// values. Methods take a variant's program for that workload, and throw gpu::CudaError.
class WorkloadData {
 public:
  // Fills the inputs and the expected values that have a fill. `context` must outlive this object.
  // A `salt` other than 0 gives the random fills other values.
  WorkloadData(const spec::Program& base, const SpecContext& context, uint64_t salt = 0);

  // Returns the GPU memory that a program's data takes, including copies.
  static uint64_t Bytes(const spec::Program& program);

  std::byte* address(size_t buffer) const { return slots_[buffer].memory.data(); }

  // Readies the buffers for a run. With `poison`, nothing is left of earlier runs. Scratch that
  // does not fit in memory is bad input.
  void Restore(const spec::Program& program, std::optional<uint8_t> poison = {});

  // Takes what the buffers hold now as the expected values that have no fill.
  void KeepAsExpected(const spec::Program& program);

  // Fits the tolerances to the expected values, and tries them on planted faults. Returns a warning
  // for each comparison that lets a fault through.
  std::vector<std::string> FitTolerances(const spec::Program& program);

  // Says which input has changed, or outside which buffer something was written. Returns an empty
  // string if there is no damage.
  std::string Damage() const;

  struct Verdict {
    std::string wrong;  // Empty if every comparison passes.
    std::optional<double> max_error;
  };
  Verdict Compare(const spec::Program& program) const;

 private:
  struct Slot {
    std::string name;
    bool input = false;
    gpu::GuardedBuffer memory;
    uint64_t bytes = 0;  // Counts the bytes between the guard zones.
    gpu::Buffer start;   // The buffer is restored from this copy.
    uint64_t start_bytes = 0;
    gpu::Buffer expected;
    spec::Tolerance tolerance;
  };

  static gpu::Arrays ArraysOf(const spec::Buffer& buffer, const Slot& slot);
  void Generate(spec::Fill fill, const spec::Buffer& buffer, std::byte* to) const;
  void Lay(size_t index, const spec::Buffer& buffer, uint8_t poison);
  // Hashes what must not change into sums_[at].
  void Sum(size_t index, size_t at) const;

  const SpecContext& context_;
  uint64_t salt_;
  std::vector<Slot> slots_;
  spec::Relocation relocation_;
  // Holds each buffer's checksum as it was laid, and then each buffer's present checksum.
  gpu::Buffer sums_;
  gpu::Buffer inspection_;
};

}  // namespace warpsweep
