#include "worker/gpu/spec/data.h"

#include <algorithm>
#include <array>
#include <bit>
#include <future>

#include "core/error.h"
#include "core/hash.h"
#include "core/units.h"
#include "gpu/check.h"
#include "gpu/inspect.h"
#include "os/data_file.h"
#include "os/loan.h"
#include "os/paths.h"
#include "spec/data/encoding.h"

namespace warpsweep {
namespace {

constexpr uint64_t kGuard = gpu::GuardedBuffer::kGuardBytes;
constexpr uint64_t kPieceBytes = uint64_t{4} << 20;
constexpr int kMostThreads = 16;
constexpr uint8_t kNan = 0xff;  // This byte makes a NaN in every floating type.

gpu::Arrays::Kind KindOf(v1::ElementType type) {
  using Kind = gpu::Arrays::Kind;
  const TypeInfo& info = Describe(type);
  if (type == v1::ELEMENT_TYPE_BF16) return Kind::kBrainFloat;
  if (type == v1::ELEMENT_TYPE_E4M3) return Kind::kE4m3;
  if (type == v1::ELEMENT_TYPE_E5M2) return Kind::kE5m2;
  if (info.floating()) return Kind::kFloat;
  return info.min < 0 ? Kind::kSigned : Kind::kUnsigned;
}

gpu::Plant PlantOf(spec::Fault fault) {
  constexpr std::array kPlants{gpu::Plant::kZeros, gpu::Plant::kDoubled, gpu::Plant::kShifted,
                               gpu::Plant::kLastTileDropped};
  return kPlants.at(static_cast<size_t>(fault));
}

void Copy(std::byte* to, const std::byte* from, uint64_t bytes, cudaStream_t stream) {
  gpu::Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream), "running");
}

// Only a local command puts links among the blobs, so no remote job can name another's memory.
std::optional<Loan> LoanOf(const spec::Fill& fill, const std::filesystem::path& blobs) {
  const std::filesystem::path path = blobs / fill.file.sha256();
  if (fill.kind != spec::Fill::Kind::kFile || fill.file.unpacked_size() == 0 ||
      fill.file.size() != Loan::kMark.size() + sizeof(Loan) || !std::filesystem::is_symlink(path))
    return std::nullopt;
  return Loan::Parse(ReadBytes(path).value_or(""));
}

// The lender's memory is mapped only during the copy, so no variant can write to it.
void CopyLent(const Loan& loan, std::byte* to, uint64_t bytes, cudaStream_t stream) {
  constexpr const char* kDoing = "reading an array of the calling program";
  void* mapped = nullptr;
  gpu::Check(cudaIpcOpenMemHandle(&mapped, std::bit_cast<cudaIpcMemHandle_t>(loan.handle),
                                  cudaIpcMemLazyEnablePeerAccess),
             kDoing);
  const gpu::Owned<std::byte*, cudaIpcCloseMemHandle> allocation(static_cast<std::byte*>(mapped));
  Copy(to, allocation.get() + loan.offset, bytes, stream);
  gpu::Check(cudaStreamSynchronize(stream), kDoing);
}

// `out` starts `offset` bytes into the fill. Each piece has a thread of its own.
void GenerateInPieces(const spec::Fill& fill, uint64_t offset, std::span<std::byte> out) {
  std::vector<std::future<void>> pieces;
  for (uint64_t at = 0; at < out.size(); at += kPieceBytes) {
    pieces.push_back(std::async(std::launch::async, [&, at] {
      spec::Generate(fill, (offset + at) / Describe(fill.type).bytes,
                     out.subspan(at, std::min(kPieceBytes, out.size() - at)));
    }));
  }
  for (auto& piece : pieces) piece.get();
}

}  // namespace

WorkloadData::WorkloadData(const spec::Program& base, const SpecContext& context, uint64_t salt)
    : context_(context),
      salt_(salt),
      slots_(base.buffers.size()),
      sums_(gpu::Allocate(2 * sizeof(uint64_t) * (slots_.size() + 1))),
      inspection_(gpu::Allocate(gpu::kInspectionBytes)) {
  std::vector<uint64_t> places;
  for (size_t i = 0; i < slots_.size(); ++i) {
    slots_[i].name = base.buffers[i].name;
    slots_[i].input = base.buffers[i].role == v1::BUFFER_ROLE_IN;
    if (base.alignment != 0)
      slots_[i].memory.Shift(
          std::max<size_t>(base.alignment, Describe(base.buffers[i].type).bytes));
    slots_[i].memory.Reserve(base.buffers[i].bytes);
    places.push_back(reinterpret_cast<uint64_t>(address(i)));
  }
  relocation_ = spec::Relocation(base.buffers, places);
  for (size_t i = 0; i < slots_.size(); ++i) Lay(i, base.buffers[i], kNan);
  for (const spec::Comparison& comparison : base.comparisons) {
    Slot& slot = slots_[comparison.buffer];
    slot.expected = gpu::Allocate(slot.bytes);
    slot.tolerance = {comparison.absolute, comparison.relative};
    if (comparison.expected)
      Generate(*comparison.expected, base.buffers[comparison.buffer], slot.expected.get());
  }
}

uint64_t WorkloadData::Bytes(const spec::Program& program) {
  uint64_t bytes = 0;
  for (const spec::Buffer& buffer : program.buffers)
    bytes += buffer.bytes * (buffer.restore ? 2 : 1) + 2 * kGuard;
  for (const spec::Comparison& comparison : program.comparisons)
    bytes += program.buffers[comparison.buffer].bytes;
  return bytes;
}

void WorkloadData::Generate(spec::Fill fill, const spec::Buffer& buffer, std::byte* to) const {
  if (const auto loan = LoanOf(fill, context_.blobs))
    return CopyLent(*loan, to, buffer.bytes, context_.stream);
  if (salt_ != 0) fill.seed = Mix(fill.seed, salt_);
  std::optional<DataReader> file;
  if (fill.kind == spec::Fill::Kind::kFile)
    file.emplace(context_.blobs / fill.file.sha256(), fill.file.size(),
                 fill.file.unpacked_size() != 0);
  const int pieces = file ? 1 : std::min(UsableCores(), kMostThreads);
  std::vector<std::byte> host(std::min(buffer.bytes, kPieceBytes * pieces));
  for (uint64_t done = 0; done < buffer.bytes; done += host.size()) {
    const std::span<std::byte> round =
        std::span(host).first(std::min<uint64_t>(host.size(), buffer.bytes - done));
    if (file) {
      try {
        file->Read(round);
      } catch (const Error& error) {
        throw Failed("buffer {} cannot be filled, since {}", buffer.name, error.what());
      }
      if (buffer.holds_addresses) relocation_.Apply(round);
    } else {
      GenerateInPieces(fill, done, round);
    }
    gpu::Upload(to + done, round.data(), round.size(), context_.stream);
    context_.progress();
  }
}

void WorkloadData::Sum(size_t index, size_t at) const {
  const Slot& slot = slots_[index];
  uint64_t* sum = reinterpret_cast<uint64_t*>(sums_.get()) + at;
  gpu::Check(cudaMemsetAsync(sum, 0, sizeof *sum, context_.stream), "running");
  gpu::AddChecksum(slot.memory.data() - kGuard, kGuard + (slot.input ? slot.bytes : 0), sum,
                   context_.stream);
  gpu::AddChecksum(slot.memory.data() + slot.bytes, kGuard, sum, context_.stream);
}

void WorkloadData::Lay(size_t index, const spec::Buffer& buffer, uint8_t poison) {
  Slot& slot = slots_[index];
  slot.bytes = 0;  // The slot counts as empty until it is laid, in case memory runs out.
  slot.memory.Poison(buffer.bytes, Describe(buffer.type).floating() ? kNan : poison,
                     context_.stream);
  if (buffer.fill && slot.input) Generate(*buffer.fill, buffer, slot.memory.data());
  if (buffer.fill && buffer.restore && slot.start_bytes < buffer.bytes) {
    slot.start = gpu::Allocate(buffer.bytes);
    Generate(*buffer.fill, buffer, slot.start.get());
    slot.start_bytes = buffer.bytes;
  }
  slot.bytes = buffer.bytes;
  Sum(index, index);
}

void WorkloadData::Restore(const spec::Program& program, std::optional<uint8_t> poison) {
  for (size_t i = 0; i < slots_.size(); ++i) {
    const spec::Buffer& buffer = program.buffers[i];
    if (slots_[i].input) continue;
    try {
      if (poison || slots_[i].bytes != buffer.bytes) Lay(i, buffer, poison.value_or(kNan));
    } catch (const gpu::CudaError& error) {
      if (error.code() != cudaErrorMemoryAllocation) throw;
      cudaGetLastError();
      throw BadInput("its buffer {} of {} bytes does not fit in GPU memory", buffer.name,
                     FormatCount(buffer.bytes));
    }
    if (buffer.restore) Copy(address(i), slots_[i].start.get(), buffer.bytes, context_.stream);
  }
}

void WorkloadData::KeepAsExpected(const spec::Program& program) {
  for (const spec::Comparison& comparison : program.comparisons) {
    const Slot& slot = slots_[comparison.buffer];
    if (!comparison.expected)
      Copy(slot.expected.get(), slot.memory.data(), slot.bytes, context_.stream);
  }
}

gpu::Arrays WorkloadData::ArraysOf(const spec::Buffer& buffer, const Slot& slot) {
  return {slot.memory.data(),
          slot.expected.get(),
          buffer.count,
          KindOf(buffer.type),
          static_cast<size_t>(Describe(buffer.type).bytes),
          slot.tolerance.absolute,
          slot.tolerance.relative};
}

std::vector<std::string> WorkloadData::FitTolerances(const spec::Program& program) {
  std::vector<std::string> warnings;
  for (const spec::Comparison& comparison : program.comparisons) {
    const spec::Buffer& buffer = program.buffers[comparison.buffer];
    Slot& slot = slots_[comparison.buffer];
    gpu::Arrays arrays = ArraysOf(buffer, slot);
    arrays.found = slot.start.get();  // A dropped tile keeps what the buffer started with.
    const auto plant = [&](spec::Fault fault, spec::Tolerance tolerance) {
      arrays.absolute = tolerance.absolute;
      arrays.relative = tolerance.relative;
      const gpu::Differences seen =
          gpu::Compare(arrays, inspection_.get(), context_.stream, PlantOf(fault));
      return spec::Sighting{seen.unequal > 0, seen.wrong > 0};
    };
    const spec::FittedTolerance fitted = spec::FitTolerance(
        comparison, buffer, gpu::TypicalMagnitude(arrays, inspection_.get(), context_.stream),
        plant);
    slot.tolerance = fitted.tolerance;
    if (!fitted.warning.empty()) warnings.push_back(fitted.warning);
  }
  return warnings;
}

std::string WorkloadData::Damage() const {
  const size_t count = slots_.size();
  for (size_t i = 0; i < count; ++i) {
    if (slots_[i].bytes != 0) Sum(i, count + i);
  }
  std::vector<uint64_t> sums(2 * count + 1);
  gpu::Download(sums.data(), sums_.get(), sums.size() * sizeof(uint64_t), context_.stream);
  for (size_t i = 0; i < count; ++i) {
    const Slot& slot = slots_[i];
    if (slot.bytes == 0 || sums[i] == sums[count + i]) continue;
    return slot.input ? fmt::format(
                            "it wrote to the input {}, or just outside it; if it is meant to, make "
                            "that inout",
                            slot.name)
                      : fmt::format("it wrote outside the buffer {}", slot.name);
  }
  return "";
}

WorkloadData::Verdict WorkloadData::Compare(const spec::Program& program) const {
  Verdict verdict;
  for (const spec::Comparison& comparison : program.comparisons) {
    const spec::Buffer& buffer = program.buffers[comparison.buffer];
    const gpu::Differences differences = gpu::Compare(ArraysOf(buffer, slots_[comparison.buffer]),
                                                      inspection_.get(), context_.stream);
    verdict.max_error = std::max(verdict.max_error.value_or(0), differences.largest);
    if (differences.wrong == 0) continue;
    verdict.wrong = fmt::format(
        "{}[{}] is {:.10g} but should be {:.10g}; {} of its {} elements are wrong or were never "
        "written",
        buffer.name, differences.index, differences.found, differences.expected,
        FormatCount(differences.wrong), FormatCount(buffer.count));
    break;
  }
  return verdict;
}

}  // namespace warpsweep
