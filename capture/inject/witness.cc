#include "capture/inject/witness.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

namespace warpsweep::capture {
namespace {

#define WARPSWEEP_CALL(name) CUPTI_DRIVER_TRACE_CBID_##name

// The oldest cubins are forgotten beyond this, and all tensor maps beyond that.
constexpr size_t kMostModuleBytes = size_t{1} << 30;
constexpr size_t kMostTensorMaps = 16384;

constexpr auto kGraphBeginnings = std::to_array<CUpti_CallbackId>(
    {WARPSWEEP_CALL(cuStreamBeginCapture), WARPSWEEP_CALL(cuStreamBeginCapture_ptsz),
     WARPSWEEP_CALL(cuStreamBeginCapture_v2), WARPSWEEP_CALL(cuStreamBeginCapture_v2_ptsz),
     WARPSWEEP_CALL(cuStreamBeginCaptureToGraph),
     WARPSWEEP_CALL(cuStreamBeginCaptureToGraph_ptsz)});

constexpr auto kGraphEnds = std::to_array<CUpti_CallbackId>(
    {WARPSWEEP_CALL(cuStreamEndCapture), WARPSWEEP_CALL(cuStreamEndCapture_ptsz)});

// The parameters of each of these begin as those of the first do.
constexpr auto kAllocations = std::to_array<CUpti_CallbackId>(
    {WARPSWEEP_CALL(cuMemAlloc_v2), WARPSWEEP_CALL(cuMemAllocAsync),
     WARPSWEEP_CALL(cuMemAllocAsync_ptsz), WARPSWEEP_CALL(cuMemAllocFromPoolAsync),
     WARPSWEEP_CALL(cuMemAllocFromPoolAsync_ptsz), WARPSWEEP_CALL(cuMemAllocManaged),
     WARPSWEEP_CALL(cuMemHostAlloc), WARPSWEEP_CALL(cuMemAllocHost_v2)});

constexpr auto kReleases = std::to_array<CUpti_CallbackId>(
    {WARPSWEEP_CALL(cuMemFree_v2), WARPSWEEP_CALL(cuMemFreeAsync),
     WARPSWEEP_CALL(cuMemFreeAsync_ptsz), WARPSWEEP_CALL(cuMemFreeHost),
     WARPSWEEP_CALL(cuMemHostUnregister)});

constexpr auto kOtherCalls = std::to_array<CUpti_CallbackId>(
    {WARPSWEEP_CALL(cuMemAllocPitch_v2), WARPSWEEP_CALL(cuMemMap), WARPSWEEP_CALL(cuMemUnmap),
     WARPSWEEP_CALL(cuMemHostRegister_v2), WARPSWEEP_CALL(cuTensorMapEncodeTiled)});

bool IsAmong(CUpti_CallbackId call, std::span<const CUpti_CallbackId> calls) {
  return std::ranges::find(calls, call) != calls.end();
}

template <typename Parameters>
Parameters ReadAs(const void* parameters) {
  Parameters copy{};
  std::memcpy(&copy, parameters, sizeof copy);
  return copy;
}

// Returns null for a map with a feature that a spec cannot state.
Message DescribeMap(const cuTensorMapEncodeTiled_params& map) {
  const size_t rank = map.tensorRank;
  if (map.interleave != CU_TENSOR_MAP_INTERLEAVE_NONE ||
      map.oobFill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE ||
      map.swizzle > CU_TENSOR_MAP_SWIZZLE_128B ||
      std::cmp_not_equal(std::count(map.elementStrides, map.elementStrides + rank, 1U), rank))
    return nullptr;
  constexpr std::array kTypes{"u8", "u16", "u32", "i32", "u64", "i64", "f16", "f32", "f64", "bf16"};
  if (static_cast<size_t>(map.tensorDataType) >= kTypes.size()) return nullptr;
  return {{"type", kTypes.at(map.tensorDataType)},
          {"address", reinterpret_cast<uint64_t>(map.globalAddress)},
          {"sizes", std::vector(map.globalDim, map.globalDim + rank)},
          {"stride_bytes", std::vector(map.globalStrides, map.globalStrides + rank - 1)},
          {"box", std::vector(map.boxDim, map.boxDim + rank)},
          {"swizzle", map.swizzle == CU_TENSOR_MAP_SWIZZLE_NONE ? 0 : 16 << map.swizzle},
          {"l2_promotion",
           map.l2Promotion == CU_TENSOR_MAP_L2_PROMOTION_NONE ? 0 : 32 << map.l2Promotion}};
}

}  // namespace

std::span<const CUpti_CallbackId> Witness::Calls() {
  static const std::vector<CUpti_CallbackId> kAll = [] {
    std::vector<CUpti_CallbackId> all;
    for (const auto calls : std::initializer_list<std::span<const CUpti_CallbackId>>{
             kGraphBeginnings, kGraphEnds, kAllocations, kReleases, kOtherCalls})
      std::ranges::copy(calls, std::back_inserter(all));
    return all;
  }();
  return kAll;
}

void Witness::Add(uint64_t address, uint64_t bytes) {
  // What overlaps has gone with its context.
  auto first = allocations_.lower_bound(address);
  if (first != allocations_.begin() && std::prev(first)->first + std::prev(first)->second > address)
    --first;
  allocations_.erase(first, allocations_.lower_bound(address + bytes));
  if (bytes > 0) allocations_[address] = bytes;
}

void Witness::NoteSuccess(CUpti_CallbackId call, const void* parameters) {
  if (IsAmong(call, kAllocations)) {
    const auto given = ReadAs<cuMemAlloc_v2_params>(parameters);
    if (given.dptr != nullptr) Add(*given.dptr, given.bytesize);
  } else if (call == WARPSWEEP_CALL(cuMemAllocPitch_v2)) {
    const auto given = ReadAs<cuMemAllocPitch_v2_params>(parameters);
    Add(*given.dptr, *given.pPitch * given.Height);
  } else if (call == WARPSWEEP_CALL(cuMemMap) || call == WARPSWEEP_CALL(cuMemHostRegister_v2)) {
    const auto given = ReadAs<cuMemUnmap_params>(parameters);
    Add(given.ptr, given.size);
  } else if (call == WARPSWEEP_CALL(cuMemUnmap)) {
    const auto given = ReadAs<cuMemUnmap_params>(parameters);
    Add(given.ptr, given.size);
    allocations_.erase(given.ptr);
  } else if (call == WARPSWEEP_CALL(cuTensorMapEncodeTiled)) {
    const auto given = ReadAs<cuTensorMapEncodeTiled_params>(parameters);
    if (tensor_maps_.size() == kMostTensorMaps) tensor_maps_.clear();
    tensor_maps_[{reinterpret_cast<const char*>(given.tensorMap), sizeof(CUtensorMap)}] =
        DescribeMap(given);
  }
}

void Witness::Note(CUpti_CallbackId call, const CUpti_CallbackData& data) {
  const std::scoped_lock lock(mutex_);
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (IsAmong(call, kGraphBeginnings)) ++graphs_;
    // Once the call has freed the memory, another thread may get the same address.
    if (IsAmong(call, kReleases)) allocations_.erase(ReadAs<CUdeviceptr>(data.functionParams));
    return;
  }
  const CUresult result = *static_cast<const CUresult*>(data.functionReturnValue);
  if (IsAmong(call, kGraphEnds) || (IsAmong(call, kGraphBeginnings) && result != CUDA_SUCCESS))
    graphs_ = std::max(0, graphs_ - 1);
  if (result == CUDA_SUCCESS) NoteSuccess(call, data.functionParams);
}

void Witness::NoteModule(std::string_view cubin) {
  const std::scoped_lock lock(mutex_);
  module_bytes_ += modules_.emplace_back(cubin).size();
  for (; module_bytes_ > kMostModuleBytes; modules_.pop_front())
    module_bytes_ -= modules_.front().size();
}

std::map<uint64_t, uint64_t> Witness::Allocations() const {
  const std::scoped_lock lock(mutex_);
  return allocations_;
}

std::string Witness::ModuleOf(const std::string& kernel) const {
  const std::string section = ".text." + kernel + '\0';
  const std::scoped_lock lock(mutex_);
  for (const std::string& cubin : std::views::reverse(modules_)) {
    if (memmem(cubin.data(), cubin.size(), section.data(), section.size()) != nullptr) return cubin;
  }
  return "";
}

Message Witness::TensorMap(const std::string& bytes) const {
  const std::scoped_lock lock(mutex_);
  const auto found = tensor_maps_.find(bytes);
  return found == tensor_maps_.end() ? Message() : found->second;
}

bool Witness::RecordsGraph() const {
  const std::scoped_lock lock(mutex_);
  return graphs_ > 0;
}

}  // namespace warpsweep::capture
