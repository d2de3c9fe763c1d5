#include "worker/gpu/nvcc.h"

#include <fmt/core.h>

#include "core/text.h"
#include "os/paths.h"
#include "os/process.h"
#include "worker/gpu/nvrtc.h"

namespace warpsweep {
namespace {

namespace fs = std::filesystem;

// Whether it succeeded. What it printed is in `folder`, as "out" and "log".
bool Run(const Toolkit& toolkit, const std::vector<std::string>& arguments,
         const fs::path& folder) {
  // With the system's host compiler, which is the one that the sandbox lets it run.
  std::vector<std::string> command{"/usr/bin/env", "-i", "PATH=/usr/bin:/bin",
                                   "TMPDIR=" + folder.string(), toolkit.nvcc};
  command.insert(command.end(), arguments.begin(), arguments.end());
  Process nvcc(
      {.command = command, .own_group = false, .output = folder / "out", .errors = folder / "log"});
  std::optional<int> code;
  while (!code) code = nvcc.Wait(60);
  return code == 0;
}

}  // namespace

std::string NvccVersion(const Toolkit& toolkit) {
  const TempFolder folder;
  const fs::path source = folder.path() / "version.cu";
  ReplaceFile(source, "release=__CUDACC_VER_MAJOR__,__CUDACC_VER_MINOR__,__CUDACC_VER_BUILD__\n");
  if (!Run(toolkit, {"-E", source}, folder.path())) return "";
  const std::string text = ReadBytes(folder.path() / "out").value_or("");
  return Join(Split(text.substr(text.rfind('=') + 1), ','), ".");
}

std::vector<fs::path> NvccFolders(const Toolkit& toolkit) {
  const fs::path root = toolkit.nvcc.parent_path().parent_path();
  // The host compiler gives up if a header in any folder that it searches cannot be read.
  return {root / "bin", root / "nvvm", "/usr/bin",     "/usr/include", "/usr/local/include",
          "/usr/lib",   "/usr/lib64",  "/usr/libexec", "/bin",         "/lib",
          "/lib64"};
}

link::CompileReply CompileByNvcc(const Toolkit& toolkit, const link::CompileRequest& request,
                                 const fs::path& scratch) {
  const TempFolder folder(scratch);
  for (const link::CompileRequest::Header& header : request.headers()) {
    const fs::path path = folder.path() / header.name();
    fs::create_directories(path.parent_path());
    ReplaceFile(path, header.text());
  }
  // CCCL looks for this even with NVTX off, and could find another toolkit's, beyond the sandbox.
  fs::create_directories(folder.path() / "nvtx3");
  ReplaceFile(folder.path() / "nvtx3/nvToolsExt.h", "");
  // Taking their addresses instantiates the kernels and variables.
  std::string text = request.source() + "\nconst void* warpsweep_symbols[] = {\n";
  for (const std::string& symbol : request.symbols())
    text += fmt::format("(const void*){},\n", symbol);
  ReplaceFile(folder.path() / "device.cu", text + "};\n");

  std::vector<std::string> arguments = CodeFlags(static_cast<int>(request.arch()));
  arguments.insert(arguments.end(), {"--cubin", "-DCCCL_DISABLE_NVTX", "--disable-warnings",
                                     "-I" + toolkit.cccl.string(), "-I" + folder.path().string(),
                                     folder.path() / "device.cu", "-o", folder.path() / "cubin"});
  link::CompileReply reply;
  if (Run(toolkit, arguments, folder.path())) {
    reply.set_cubin(ReadBytes(folder.path() / "cubin").value_or(""));
  } else {
    reply.set_log("nvcc: " + Printable(ReadBytes(folder.path() / "log").value_or(""), 1 << 20));
  }
  return reply;
}

}  // namespace warpsweep
