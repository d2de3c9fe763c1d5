#include "worker/gpu/compile/nvrtc.h"

#include <absl/cleanup/cleanup.h>
#include <nvrtc.h>

#include "core/hash.h"
#include "core/space/workload.h"
#include "core/text.h"
#include "worker/gpu/compile/probes.h"

#define NVRTC(name) WARPSWEEP_SYMBOL(library_, nvrtc##name)

namespace warpsweep {

namespace fs = std::filesystem;

std::vector<std::string> CodeFlags(int arch) {
  return {fmt::format("--gpu-architecture=sm_{}", arch), "--std=c++17", "-DNDEBUG"};
}

Nvrtc::Nvrtc(Toolkit toolkit) : toolkit_(std::move(toolkit)), library_(toolkit_.nvrtc) {
  // NVRTC opens this by its bare name, which fails unless it is loaded or on the search path.
  int major = 0;
  int minor = 0;
  NVRTC(Version)(&major, &minor);
  const SharedLibrary builtins(toolkit_.nvrtc.parent_path() /
                               fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
}

std::string Nvrtc::Version() const {
  // nvrtcVersion leaves out the build number, which generated PTX states.
  nvrtcProgram program = nullptr;
  NVRTC(CreateProgram)(&program, "", "version.cu", 0, nullptr, nullptr);
  const absl::Cleanup destroy = [&] { NVRTC(DestroyProgram)(&program); };
  const char* option = "--no-cache";
  size_t size = 0;
  NVRTC(CompileProgram)(program, 1, &option);
  NVRTC(GetPTXSize)(program, &size);
  std::string ptx(size, '\0');
  NVRTC(GetPTX)(program, ptx.data());
  const size_t start = ptx.find(", V");
  if (start == std::string::npos) throw Failed("{} does not work", toolkit_.nvrtc.string());
  return ptx.substr(start + 3, ptx.find('\n', start) - start - 3);
}

link::CompileReply Nvrtc::Compile(const link::CompileRequest& request,
                                  const fs::path& scratch) const {
  // A precompiled header serves one set of options and headers. NVRTC tells sources apart itself.
  std::vector<const char*> names;
  std::vector<const char*> texts;
  uint64_t context = Mix(Hash64(request.name()), request.arch());
  context = Mix(context, Hash64(request.user().target()));
  for (const link::CompileRequest::File& header : request.headers()) {
    names.push_back(header.name().c_str());
    texts.push_back(header.text().c_str());
    context = Mix(context, Hash64(header.SerializeAsString()));
  }
  context = Mix(context, Hash64(Join(ToVector(request.options()))));
  const fs::path headers = scratch / fmt::format("{:x}", context);
  fs::create_directories(headers);
  std::vector<std::string> options = CodeFlags(static_cast<int>(request.arch()));
  if (request.has_user()) options = {"--gpu-architecture=" + request.user().target()};
  options.insert(options.end(), {"-I" + toolkit_.cccl.string(), "-I" + toolkit_.include.string(),
                                 "--pch", "--pch-dir=" + headers.string(), "--pch-messages=false",
                                 "--disable-warnings", "--no-cache"});
  options.insert(options.end(), request.options().begin(), request.options().end());
  if (request.draft()) options.emplace_back("--Ofast-compile=min");
  std::vector<const char*> pointers;
  pointers.reserve(options.size());
  for (const std::string& option : options) pointers.push_back(option.c_str());

  const auto check = [&](nvrtcResult result) {
    if (result != NVRTC_SUCCESS) throw Failed("{}", NVRTC(GetErrorString)(result));
  };
  nvrtcProgram program = nullptr;
  const std::string source = request.source() + (request.has_user() ? ProbeCode(request) : "");
  check(NVRTC(CreateProgram)(&program, source.c_str(),
                             request.has_user() ? request.user().file().c_str() : "device.cu",
                             request.headers_size(), texts.data(), names.data()));
  const absl::Cleanup destroy = [&] { NVRTC(DestroyProgram)(&program); };
  const auto name_all = [&](const std::vector<std::string>& expressions) {
    for (const std::string& name : expressions)
      check(NVRTC(AddNameExpression)(program, name.c_str()));
  };
  for (const link::Unit& unit : request.units()) name_all(NameExpressions(unit));
  name_all(ProbeVariables(request));
  const nvrtcResult result =
      NVRTC(CompileProgram)(program, static_cast<int>(pointers.size()), pointers.data());

  link::CompileReply reply;
  size_t size = 0;
  if (result != NVRTC_SUCCESS) {
    check(NVRTC(GetProgramLogSize)(program, &size));
    std::string log(size, '\0');
    check(NVRTC(GetProgramLog)(program, log.data()));
    log.resize(log.find('\0'));
    reply.set_log(log.empty() ? NVRTC(GetErrorString)(result) : Printable(log, 1 << 20));
    return reply;
  }
  check(NVRTC(GetCUBINSize)(program, &size));
  reply.mutable_binary()->resize(size);
  check(NVRTC(GetCUBIN)(program, reply.mutable_binary()->data()));
  for (const link::Unit& unit : request.units()) {
    link::Kernel& kernel = *reply.add_kernels();
    for (const std::string& name : NameExpressions(unit)) {
      const char* lowered = nullptr;
      check(NVRTC(GetLoweredName)(program, name.c_str(), &lowered));
      kernel.add_lowered(lowered);
    }
  }
  return reply;
}

}  // namespace warpsweep
