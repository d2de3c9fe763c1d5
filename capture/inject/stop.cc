#include "capture/inject/stop.h"

#include <chrono>
#include <cstring>
#include <thread>
#include <utility>

namespace warpsweep::capture {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestWait = 60s;

// Work may be waiting for something that this very thread does next, so the wait has a limit.
void AwaitAllStreams() {
  CUcontext context = nullptr;
  Check(WARPSWEEP_CU(cuCtxGetCurrent)(&context), "finding the context");
  CUevent event = nullptr;
  Check(WARPSWEEP_CU(cuEventCreate)(&event, CU_EVENT_DISABLE_TIMING), "making an event");
  CUresult outcome = WARPSWEEP_CU(cuCtxRecordEvent)(context, event);
  const auto end = std::chrono::steady_clock::now() + kLongestWait;
  if (outcome == CUDA_SUCCESS) {
    while ((outcome = WARPSWEEP_CU(cuEventQuery)(event)) == CUDA_ERROR_NOT_READY &&
           std::chrono::steady_clock::now() < end)
      std::this_thread::sleep_for(50us);
  }
  WARPSWEEP_CU(cuEventDestroy)(event);
  if (outcome == CUDA_ERROR_NOT_READY)
    throw std::runtime_error(
        "the GPU's work did not end within a minute, and may wait for the host");
  Check(outcome, "waiting for the GPU");
}

// Says where an address lies, as seen from `device`. Returns null if CUDA does not know it.
Message Locate(uint64_t address, CUdevice device) {
  unsigned type = 0;
  unsigned managed = 0;
  int ordinal = 0;
  CUdeviceptr start = 0;
  size_t bytes = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                        CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, attributes.size()> values{&type, &managed, &ordinal, &start, &bytes};
  static auto* const kAsk = WARPSWEEP_CU(cuPointerGetAttributes);
  if (kAsk(attributes.size(), attributes.data(), values.data(), address) != CUDA_SUCCESS ||
      type == 0)
    return nullptr;
  const char* foreign = managed != 0                   ? "managed memory"
                        : type != CU_MEMORYTYPE_DEVICE ? "host memory"
                        : ordinal != device            ? "another GPU's memory"
                                                       : "";
  return {{"address", start}, {"bytes", bytes}, {"foreign", foreign}};
}

Message DescribeCard(CUdevice device) {
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    Check(WARPSWEEP_CU(cuDeviceGetAttribute)(&value, which, device), "asking about the GPU");
    return value;
  };
  std::array<char, 256> name{};
  Check(WARPSWEEP_CU(cuDeviceGetName)(name.data(), name.size() - 1, device), "naming the GPU");
  CUuuid uuid{};
  Check(WARPSWEEP_CU(cuDeviceGetUuid)(&uuid, device), "identifying the GPU");
  return {{"model", name.data()},
          {"uuid", std::string(uuid.bytes, sizeof uuid.bytes)},
          {"arch", 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                       attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)}};
}

// A launch may pack all its parameters into one buffer. Returns null if it has not.
const char* PackedParameters(void** extra) {
  // NOLINTBEGIN(performance-no-int-to-ptr): cuda.h's keys are numbers.
  for (; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) return static_cast<const char*>(extra[1]);
  }
  // NOLINTEND(performance-no-int-to-ptr)
  return nullptr;
}

}  // namespace

bool Stop::Before(uint64_t count) {
  if (WARPSWEEP_CU(cuKernelGetFunction)(&function_, reinterpret_cast<CUkernel>(call_.handle)) !=
      CUDA_SUCCESS)
    function_ = call_.handle;
  const char* name = nullptr;
  // The launch is about to fail too, and that is the program's to handle.
  if (WARPSWEEP_CU(cuFuncGetName)(&name, function_) != CUDA_SUCCESS || name == nullptr)
    return false;
  name_ = name;
  wire_.Send({{"launch", name_},
              {"count", count},
              {"grid", call_.grid},
              {"block", call_.block},
              {"cluster", call_.cluster},
              {"shared_bytes", call_.shared_bytes},
              {"cooperative", call_.cooperative}});
  return Serve();
}

void Stop::After(CUresult result) {
  Message answer = Message::object();
  try {
    Check(result, "its launch");
    AwaitAllStreams();
  } catch (const std::runtime_error& error) {
    answer["error"] = error.what();
  }
  wire_.Send(answer);
  Serve();
}

bool Stop::Serve() {
  while (true) {
    const Message order = wire_.Receive();
    if (order.at("do") == "end" || order.at("do") == "launch") return order.at("do") == "launch";
    Message answer;
    try {
      answer = {{"value", Obey(order)}};
    } catch (const std::runtime_error& error) {
      answer = {{"error", error.what()}};
    }
    wire_.Send(answer);
    if (order.at("do") == "read" && !answer.contains("error")) wire_.SendBytes(bytes_);
  }
}

Message Stop::Obey(const Message& order) {
  const Message& what = order.at("do");
  if (what == "begin") return Begin();
  if (what == "locate") return Locate(order.at("address"), device_);
  if (what == "module") {
    const std::string cubin = witness_.ModuleOf(name_);
    return Message::binary({cubin.begin(), cubin.end()});
  }
  if (what == "variable") {
    CUmodule module = nullptr;
    CUdeviceptr address = 0;
    size_t bytes = 0;
    const std::string name = order.at("name");
    Check(WARPSWEEP_CU(cuFuncGetModule)(&module, function_), "finding its module");
    const CUresult found = WARPSWEEP_CU(cuModuleGetGlobal)(&address, &bytes, module, name.c_str());
    return found == CUDA_SUCCESS ? Message{{"address", address}, {"bytes", bytes}} : Message();
  }
  bytes_.resize(order.at("bytes"));
  Check(WARPSWEEP_CU(cuMemcpyDtoH)(bytes_.data(), order.at("address"), bytes_.size()),
        "reading the GPU's memory");
  return nullptr;
}

Message Stop::Parameters() const {
  const char* packed = PackedParameters(call_.extra);
  Message parameters = Message::array();
  size_t offset = 0;
  size_t size = 0;
  for (size_t i = 0; WARPSWEEP_CU(cuFuncGetParamInfo)(function_, i, &offset, &size) == CUDA_SUCCESS;
       ++i) {
    if (packed == nullptr && call_.parameters == nullptr)
      throw std::runtime_error("it got no arguments");
    const std::string bytes(
        packed != nullptr ? packed + offset : static_cast<const char*>(call_.parameters[i]), size);
    Message maps = Message::array();
    for (size_t at = 0; at + sizeof(CUtensorMap) <= size; at += sizeof(uint64_t)) {
      Message map = witness_.TensorMap(bytes.substr(at, sizeof(CUtensorMap)));
      if (map.is_null()) continue;
      map["at"] = at;
      maps.push_back(std::move(map));
    }
    parameters.push_back({{"bytes", bytes}, {"tensor_maps", std::move(maps)}});
  }
  return parameters;
}

Message Stop::Allocations() const {
  Message all = Message::array();
  Message before;
  for (const auto& [address, bytes] : witness_.Allocations()) {
    const Message range = Locate(address, device_);
    if (range.is_null()) continue;
    // Mappings that follow each other in one reserved range are one array to the program.
    if (range == std::exchange(before, range) &&
        all.back().at("address").get<uint64_t>() + all.back().at("bytes").get<uint64_t>() ==
            address) {
      all.back()["bytes"] = all.back().at("bytes").get<uint64_t>() + bytes;
    } else {
      all.push_back({{"address", address}, {"bytes", bytes}, {"foreign", range.at("foreign")}});
    }
  }
  return all;
}

Message Stop::Begin() {
  if (!alone_.try_lock_for(kLongestWait))
    throw std::runtime_error("another thread's launch did not return within a minute");
  if (witness_.RecordsGraph())
    throw std::runtime_error("it was launched while a CUDA graph was being recorded");
  Check(WARPSWEEP_CU(cuCtxGetDevice)(&device_), "finding the GPU");
  AwaitAllStreams();
  const auto attribute = [&](CUfunction_attribute which) {
    int value = 0;
    Check(WARPSWEEP_CU(cuFuncGetAttribute)(&value, which, function_), "asking about the kernel");
    return value;
  };
  return {{"parameters", Parameters()},
          {"allocations", Allocations()},
          {"card", DescribeCard(device_)},
          {"registers", attribute(CU_FUNC_ATTRIBUTE_NUM_REGS)},
          {"static_shared_bytes", attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)},
          {"carveout", attribute(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)}};
}

}  // namespace warpsweep::capture
