#include "capture/inject/timing.h"

#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "capture/inject/libraries.h"

namespace warpsweep::capture {
namespace {

// CUPTI holds a buffer back while any of its kernels runs, so small buffers keep the times fresh.
constexpr size_t kRecordBufferBytes = size_t{256} << 10;

struct Sum {
  uint64_t nanoseconds = 0;
  uint64_t launches = 0;
  uint64_t in_graphs = 0;
};

struct Sums {
  std::mutex mutex;
  std::map<std::string, std::map<Shape, Sum>, std::less<>> by_kernel;
  size_t dropped = 0;
};

// It is never destroyed, since CUPTI may call back while the process exits.
Sums& TheSums() {
  static auto* sums = new Sums;
  return *sums;
}

void LendBuffer(uint8_t** buffer, size_t* size, size_t* most_records) {
  *buffer = static_cast<uint8_t*>(std::malloc(kRecordBufferBytes));
  *size = *buffer != nullptr ? kRecordBufferBytes : 0;
  *most_records = 0;
}

void AddRecord(const CUpti_ActivityKernel10& record, Sums& sums) {
  if (record.name == nullptr || record.start == 0 || record.end < record.start) return;
  const auto sides = [](int32_t x, int32_t y, int32_t z) {
    return Sides{static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(z)};
  };
  auto kernel = sums.by_kernel.find(std::string_view(record.name));
  if (kernel == sums.by_kernel.end()) kernel = sums.by_kernel.try_emplace(record.name).first;
  Sum& sum = kernel->second[Shape::Of(sides(record.gridX, record.gridY, record.gridZ),
                                      sides(record.blockX, record.blockY, record.blockZ),
                                      record.dynamicSharedMemory)];
  sum.nanoseconds += record.end - record.start;
  ++sum.launches;
  if (record.graphId != 0) ++sum.in_graphs;
}

void ReadBuffer(CUcontext context, uint32_t stream, uint8_t* buffer, size_t /*size*/, size_t used) {
  static auto* const kNext = WARPSWEEP_CUPTI(cuptiActivityGetNextRecord);
  size_t dropped = 0;
  WARPSWEEP_CUPTI(cuptiActivityGetNumDroppedRecords)(context, stream, &dropped);
  Sums& sums = TheSums();
  const std::scoped_lock lock(sums.mutex);
  sums.dropped += dropped;
  for (CUpti_Activity* record = nullptr; kNext(buffer, used, &record) == CUPTI_SUCCESS;) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
      AddRecord(*reinterpret_cast<const CUpti_ActivityKernel10*>(record), sums);
  }
  std::free(buffer);
}

}  // namespace

void StartTiming() {
  Check(WARPSWEEP_CUPTI(cuptiActivityRegisterCallbacks)(LendBuffer, ReadBuffer), "starting CUPTI");
  Check(WARPSWEEP_CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL),
        "asking CUPTI for kernels' times");
}

Message TakeTimes(bool last) {
  WARPSWEEP_CUPTI(cuptiActivityFlushAll)(last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  Sums& sums = TheSums();
  std::unique_lock lock(sums.mutex);
  const auto taken = std::exchange(sums.by_kernel, {});
  const size_t dropped = std::exchange(sums.dropped, 0);
  lock.unlock();
  if (taken.empty() && dropped == 0) return nullptr;
  Message times = Message::object();
  for (const auto& [name, shapes] : taken) {
    for (const auto& [shape, sum] : shapes) {
      times[name].push_back({{"shape", shape},
                             {"nanoseconds", sum.nanoseconds},
                             {"launches", sum.launches},
                             {"in_graphs", sum.in_graphs}});
    }
  }
  return {{"times", std::move(times)}, {"dropped", dropped}};
}

}  // namespace warpsweep::capture
