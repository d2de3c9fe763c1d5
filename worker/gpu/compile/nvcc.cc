#include "worker/gpu/compile/nvcc.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <csignal>
#include <future>

#include "core/gpu_support.h"
#include "core/hash.h"
#include "core/space/workload.h"
#include "core/text.h"
#include "os/paths.h"
#include "os/process.h"
#include "worker/gpu/compile/header_tree.h"
#include "worker/gpu/compile/nvrtc.h"
#include "worker/gpu/compile/probes.h"

namespace warpsweep {
namespace {

namespace fs = std::filesystem;

constexpr const char* kBinary = "warpsweep_binary";
constexpr const char* kPtx = "warpsweep_probed.ptx";

constexpr double kProbeSeconds = 120;
constexpr std::chrono::minutes kProbeStands(10);

// Variants are loaded side by side, so they must share no symbol, not even a template's static.
// What no launcher reaches is dropped, so a main() may call what a spec's files do not define.
const std::vector<std::string> kSharedLibrary{
    "--shared", "--compiler-options=-fPIC,-fvisibility=hidden,-fno-gnu-unique,-ffunction-sections",
    "--compiler-options=-fdata-sections",
    "--linker-options=--gc-sections,--no-undefined,--strip-all,-Bsymbolic,--as-needed"};

// The standard headers make nvcc and the host compiler agree, and the version ends up in the cubin.
constexpr std::string_view kReleaseMark = "warpsweep release ";
constexpr const char* kProbeSource = R"(#include <cuda/std/cstdint>
#include <type_traits>
#define TEXT(x) #x
#define RELEASE(a, b, c) "warpsweep release " TEXT(a) "." TEXT(b) "." TEXT(c)
__device__ char release[] = RELEASE(__CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__, __CUDACC_VER_BUILD__);
__global__ void Probe(char* out) { out[threadIdx.x] = release[threadIdx.x]; }
)";

std::vector<std::string> LibraryFolders() {
  std::vector<std::string> folders = Split(GetEnv("LD_LIBRARY_PATH"), ':');
  std::erase_if(folders, [](const fs::path& folder) {
    if (!folder.is_absolute()) return true;
    std::error_code unreadable;
    return std::ranges::none_of(fs::directory_iterator(folder, unreadable), [](const auto& entry) {
      const std::string name = entry.path().filename();
      return name.ends_with(".so") || name.find(".so.") != std::string::npos;
    });
  });
  return folders;
}

void Extend(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// NVIDIA's wheels keep the runtime in lib, and nvcc looks only in lib64.
std::vector<std::string> SharedLibraryOptions(const Toolkit& toolkit) {
  std::vector<std::string> options = kSharedLibrary;
  options.push_back("-L" + toolkit.nvrtc.parent_path().string());
  return options;
}

// Runs nvcc and returns its exit code, which is 0 for success. nvcc works in `folder`, whose own
// path may hold what a shell would interpret, and leaves what it printed there.
int Run(const Toolkit& toolkit, const std::vector<std::string>& arguments, const fs::path& folder,
        double limit_seconds = HUGE_VAL) {
  // PATH selects the system's host compiler, which is the only compiler that the sandbox allows.
  std::vector<std::string> command{"/usr/bin/env",       "-i",      "-C", folder,
                                   "PATH=/usr/bin:/bin", "TMPDIR=."};
  Extend(command, LibraryEnvironment());
  command.push_back(toolkit.nvcc);
  Extend(command, arguments);
  Process nvcc({.command = command,
                .own_group = false,
                .output = folder / "warpsweep_output",
                .errors = folder / "warpsweep_log"});
  return nvcc.Wait(limit_seconds).value_or(Process::kKilled);
}

std::string Said(const fs::path& folder) {
  return ReadBytes(folder / "warpsweep_log").value_or("") +
         ReadBytes(folder / "warpsweep_output").value_or("");
}

// Moves the kernels' names from the PTX file that nvcc has just written into the reply.
void TakeNames(const link::CompileRequest& request, const fs::path& folder,
               link::CompileReply& reply) {
  const std::string ptx = ReadBytes(folder / kPtx).value_or("");
  ReplaceFile(folder / kPtx, TakeLoweredNames(ptx, request.units_size(), reply));
}

int BuildFamily(const Toolkit& toolkit, const link::CompileRequest& request, const fs::path& folder,
                link::CompileReply& reply) {
  for (const link::CompileRequest::File& header : request.headers()) {
    const fs::path path = folder / header.name();
    fs::create_directories(path.parent_path());
    ReplaceFile(path, header.text());
  }
  // CCCL looks for this even with NVTX off, and could find another toolkit's, beyond the sandbox.
  fs::create_directories(folder / "nvtx3");
  ReplaceFile(folder / "nvtx3/nvToolsExt.h", "");
  ReplaceFile(folder / "device.cu", request.source() + FamilyCode(request));

  std::vector<std::string> arguments = CodeFlags(static_cast<int>(request.arch()));
  const std::string target = arguments.front();
  Extend(arguments, {"-DCCCL_DISABLE_NVTX", "--disable-warnings", "-I" + toolkit.cccl.string(),
                     "-I.", "device.cu"});
  if (request.library()) {
    // The library holds no PTX, which would only take time to make.
    arguments.front() = fmt::format("--generate-code=arch=compute_{0},code=sm_{0}", request.arch());
    Extend(arguments, SharedLibraryOptions(toolkit));
    Extend(arguments, ToVector(request.options()));
    Extend(arguments, {"--no-device-link", "-o", kBinary});
    return Run(toolkit, arguments, folder);
  }
  Extend(arguments, {"--ptx", "-o", kPtx});
  if (const int code = Run(toolkit, arguments, folder); code != 0) return code;
  TakeNames(request, folder, reply);
  return Run(toolkit, {target, "--cubin", kPtx, "-o", kBinary}, folder);
}

// Writes a user's sources, and returns their paths within `folder`.
std::vector<std::string> WriteSources(const link::CompileRequest& request, const fs::path& folder) {
  std::vector<std::string> paths;
  const auto write = [&](const std::string& name, const std::string& text, const char* ending) {
    ReplaceFile(folder / paths.emplace_back(fmt::format("warpsweep_{}{}", paths.size(), ending)),
                fmt::format("#line 1 \"{}\"\n{}", name, text));
  };
  write(request.user().file(), request.source() + ProbeCode(request), ".cu");
  const bool all_cuda = std::ranges::count(request.options(), "--x=cu") > 0;
  for (const link::CompileRequest::File& other : request.user().others()) {
    const std::string ending = fs::path(other.name()).extension();
    const bool cpp = ending == ".cc" || ending == ".cpp" || ending == ".cxx";
    if (all_cuda || (!cpp && ending != ".c")) {
      write(other.name(), other.text(), ".cu");
    } else if (request.user().host_code()) {
      write(other.name(), other.text(), cpp ? ".cpp" : ".c");
    }
  }
  return paths;
}

// Writes a user's headers and macros, and returns the options that all steps of the build share.
std::vector<std::string> WriteSurroundings(const link::CompileRequest& request,
                                           const fs::path& folder) {
  const link::CompileRequest::User& user = request.user();
  // nvcc gives the host compiler these options again for code that it has preprocessed already.
  ReplaceFile(folder / "warpsweep_macros.h",
              "#if defined(__CUDACC__) || !defined(__CUDA_ARCH__)\n" + user.macros() + "#endif\n");
  std::vector<std::string> options = ToVector(request.options());
  std::erase(options, "--x=cu");
  Extend(options, {fmt::format("--generate-code=arch=compute_{},code={}", user.target().substr(3),
                               user.target()),
                   "--disable-warnings", "--compiler-options=-imacros,warpsweep_macros.h"});
  std::vector<std::string> names;
  for (const link::CompileRequest::File& header : request.headers()) names.push_back(header.name());
  HeaderTree headers(folder / "warpsweep_headers", names,
                     {user.quoted().begin(), user.quoted().end()});
  for (const link::CompileRequest::File& header : request.headers())
    headers.Add(header.name(), header.text());
  Extend(options, HeaderTree::Options("warpsweep_headers"));
  if (!user.tree().empty()) {
    fs::create_directory_symlink(request.tree_folder(), folder / "warpsweep_tree");
    Extend(options, HeaderTree::Options("warpsweep_tree"));
  }
  if (user.relocatable()) options.emplace_back("--relocatable-device-code=true");
  return options;
}

std::vector<std::string> LibraryOptions(const Toolkit& toolkit,
                                        const link::CompileRequest::User& user) {
  std::vector<std::string> options{
      "--ptxas-options=-v", "--linker-options=--wrap=__cudaRegisterVar,--wrap=cudaGetSymbolAddress",
      "--linker-options=--wrap=cudaMemcpyToSymbol,--wrap=cudaMemcpyToSymbol_ptds",
      "--linker-options=--wrap=cudaMemcpyToSymbolAsync,--wrap=cudaMemcpyToSymbolAsync_ptsz",
      "--linker-options=-rpath," + toolkit.nvrtc.parent_path().string()};
  Extend(options, SharedLibraryOptions(toolkit));
  if (!user.relocatable()) options.emplace_back("--no-device-link");
  for (const std::string& library : user.libraries()) options.push_back("-l" + library);
  return options;
}

int BuildForUser(const Toolkit& toolkit, const link::CompileRequest& request,
                 const fs::path& folder, link::CompileReply& reply) {
  std::vector<std::string> sources = WriteSources(request, folder);
  const std::vector<std::string> shared = WriteSurroundings(request, folder);
  const auto run = [&](std::vector<std::string> inputs, const std::vector<std::string>& options,
                       const std::string& output) {
    Extend(inputs, shared);
    Extend(inputs, options);
    Extend(inputs, {"-o", output});
    return Run(toolkit, inputs, folder);
  };
  if (request.user().host_code())
    return run(sources, LibraryOptions(toolkit, request.user()), kBinary);
  if (const int code = run({std::exchange(sources.front(), kPtx)}, {"--ptx"}, kPtx); code != 0)
    return code;
  TakeNames(request, folder, reply);
  if (!request.user().relocatable()) return run(sources, {"--cubin"}, kBinary);
  std::vector<std::string> parts;
  for (const std::string& source : sources) {
    const int code = run({source}, {"--cubin"}, parts.emplace_back(source + ".cubin"));
    if (code != 0) return code;
  }
  return run(parts, {"--device-link", "--cubin"}, kBinary);
}

}  // namespace

NvccProbe ProbeNvcc(const Toolkit& toolkit) {
  if (std::error_code ignored; !fs::exists(toolkit.nvcc, ignored)) return {};
  const TempFolder folder;
  ReplaceFile(folder.path() / "probe.cu", kProbeSource);
  std::vector<std::string> arguments = CodeFlags(kOldestArch);
  Extend(arguments, {"--cubin", "-I" + toolkit.cccl.string(), "probe.cu", "-o", kBinary});
  // Landlock confines only the thread that asks for it.
  const int code = std::async(std::launch::async, [&] {
                     ConfineTo(CompilerReach(toolkit, folder.path()));
                     return Run(toolkit, arguments, folder.path(), kProbeSeconds);
                   }).get();
  const std::string cubin = ReadBytes(folder.path() / kBinary).value_or("");
  const size_t mark = cubin.find(kReleaseMark);
  if (code != 0 || mark == std::string::npos) {
    const std::string said = Trim(Said(folder.path()));
    return {.fault = said.empty() ? fmt::format("it made no cubin, and ended with code {}", code)
                                  : OneLine(said, 400)};
  }
  const size_t start = mark + kReleaseMark.size();
  return {.version = cubin.substr(start, cubin.find('\0', start) - start)};
}

NvccProbe RecentProbe(const Toolkit& toolkit, const CompileCache& cache) {
  std::error_code missing;
  const auto changed = fs::last_write_time(toolkit.nvcc, missing).time_since_epoch().count();
  const auto period = std::chrono::system_clock::now().time_since_epoch() / kProbeStands;
  const std::string name = Sha256(fmt::format("{} {} {} {} {}", HostName(),
                                              fs::weakly_canonical(toolkit.nvcc, missing).string(),
                                              changed, Join(LibraryFolders()), period)) +
                           ".nvcc";
  if (auto version = cache.FindText(name)) return {.version = std::move(*version)};
  NvccProbe probe = ProbeNvcc(toolkit);
  if (!probe.version.empty()) cache.AddText(name, probe.version);
  return probe;
}

Reach CompilerReach(const Toolkit& toolkit, const fs::path& scratch) {
  const fs::path root = toolkit.nvcc.parent_path().parent_path();
  // The host compiler gives up if a header in any folder that it searches cannot be read.
  Reach reach{.readable = {toolkit.cccl, toolkit.include},
              .runnable = {root / "bin", root / "nvvm", toolkit.nvrtc.parent_path(), "/usr/bin",
                           "/usr/include", "/usr/local/include", "/usr/lib", "/usr/lib64",
                           "/usr/libexec", "/bin", "/lib", "/lib64"},
              .writable = scratch};
  for (const std::string& folder : LibraryFolders()) reach.readable.emplace_back(folder);
  return reach;
}

std::vector<std::string> LibraryEnvironment() {
  const std::vector<std::string> folders = LibraryFolders();
  if (folders.empty()) return {};
  return {"LD_LIBRARY_PATH=" + Join(folders, ":")};
}

link::CompileReply CompileByNvcc(const Toolkit& toolkit, const link::CompileRequest& request,
                                 const fs::path& scratch) {
  const TempFolder folder(scratch);
  link::CompileReply reply;
  const int code = request.has_user() ? BuildForUser(toolkit, request, folder.path(), reply)
                                      : BuildFamily(toolkit, request, folder.path(), reply);
  if (code == 0) reply.set_binary(ReadBytes(folder.path() / kBinary).value_or(""));
  // nvcc passes on the shell's code for a killed step, or the signal if no shell was in between.
  reply.set_killed(code == Process::kKilled || code == SIGKILL);
  reply.set_log("nvcc: " + Printable(Said(folder.path()), 1 << 20));
  return reply;
}

uint32_t RegistersInLog(const std::string& log) {
  constexpr std::string_view kUsed = ": Used ";
  uint32_t most = 0;
  for (size_t at = log.find(kUsed); at != std::string::npos; at = log.find(kUsed, at + 1)) {
    uint32_t registers = 0;
    std::from_chars(log.data() + at + kUsed.size(), log.data() + log.size(), registers);
    most = std::max(most, registers);
  }
  return most;
}

}  // namespace warpsweep
