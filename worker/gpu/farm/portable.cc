#include "worker/gpu/farm/portable.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "core/error.h"
#include "spec/binary/cubin.h"
#include "spec/binding.h"
#include "spec/code/code_text.h"
#include "spec/code/options.h"

namespace warpsweep {
namespace {

constexpr size_t kMostOrderBytes = size_t{1} << 20;
constexpr uint64_t kMostSlotBytes = 32764;  // A kernel's parameters can take no more.

bool IsAllowedOption(const std::string& option, bool by_nvcc) {
  // No shell comes between NVRTC and its options.
  if (!by_nvcc && (option.starts_with("-D") || option.starts_with("-U"))) return true;
  v1::KernelSpec message;
  message.add_options()->set_text(option);
  try {
    const spec::BuildOptions read = spec::ReadBuildOptions(message);
    return std::ranges::count(read.flags, option) +
               std::ranges::count(by_nvcc ? read.nvcc_flags : read.nvrtc_flags, option) >
           0;
  } catch (const Error&) {
    return false;
  }
}

bool IsSoundSlot(const link::Slot& slot) {
  using Kind = spec::SlotKind;
  if (slot.kind() > static_cast<uint32_t>(Kind::kStream) ||
      slot.pointee_kind() > static_cast<uint32_t>(Kind::kStream))
    return false;
  const auto kind = static_cast<Kind>(slot.kind());
  if (kind == Kind::kPointer || kind == Kind::kStream) return slot.bytes() == sizeof(void*);
  if (kind == Kind::kTensorMap) return slot.bytes() == 128;
  return slot.bytes() <= kMostSlotBytes &&
         (slot.initial().empty() || slot.initial().size() == slot.bytes());
}

}  // namespace

bool IsShared(const link::CompileRequest& request) {
  return !request.library() && !request.user().host_code() && !request.user().precompiled();
}

bool IsPortable(const link::CompileRequest& request) {
  const link::CompileRequest::User& user = request.user();
  if (!IsShared(request) || !user.libraries().empty() || !user.tree().empty() ||
      !request.tree_folder().empty() || request.ByteSizeLong() > kMostOrderBytes)
    return false;
  const std::string& target = user.target();
  if (request.has_user() &&
      !(target.starts_with("sm_") && std::ranges::all_of(target.substr(3), absl::ascii_isalnum)))
    return false;
  // A family's headers are written under their own names, and a user's are not.
  const auto stays_inside = [&](const link::CompileRequest::File& header) {
    return spec::IsIncludeName(header.name()) &&
           (request.has_user() || header.name().find("..") == std::string::npos);
  };
  // nvcc takes no options for a family's cubin, and they are then NVRTC's alone.
  const auto allowed = [&](const std::string& option) {
    return IsAllowedOption(option, request.by_nvcc() && request.has_user());
  };
  return std::ranges::all_of(request.headers(), stays_inside) &&
         std::ranges::all_of(request.options(), allowed);
}

bool IsDeviceCode(const link::Kernel& kernel) {
  return !kernel.host_code() &&
         std::ranges::all_of(kernel.signatures(), [](const link::Signature& signature) {
           return std::ranges::all_of(signature.parameters(), IsSoundSlot) &&
                  std::ranges::all_of(signature.members(), IsSoundSlot);
         });
}

// nvcc also depends on the machine's disk and host compiler. NVRTC calls it catastrophic when it
// lacks a file or memory.
bool FailsEverywhere(const link::CompileRequest& request, const link::CompileReply& reply) {
  const auto says = [&](const char* word) { return reply.log().find(word) != std::string::npos; };
  return !request.by_nvcc() && !reply.died() && !reply.timed_out() && !reply.killed() &&
         says("error") && !says("atastrophic") && !says("nternal") && !says("allocation fail");
}

bool IsUsable(const link::CompileRequest& request, const link::CompileReply& reply) {
  if (reply.binary().empty()) return FailsEverywhere(request, reply);
  return IsCubin(reply.binary()) && reply.kernels_size() == request.units_size() && !reply.died() &&
         !reply.killed() && std::ranges::all_of(reply.kernels(), IsDeviceCode);
}

}  // namespace warpsweep
