#include "worker/gpu/run/launcher_cell.h"

#include <unistd.h>

#include <fstream>

#include "core/error.h"
#include "core/text.h"
#include "worker/gpu/compile/toolkit.h"

namespace warpsweep {
namespace {

namespace fs = std::filesystem;

constexpr std::streamoff kOutputBytes = 2000;

fs::path CellsFolder(const fs::path& cache) {
  fs::create_directories(cache / "runners");
  // A worker that is killed leaves its cell behind.
  const auto abandoned = fs::file_time_type::clock::now() - std::chrono::days(7);
  std::error_code gone;
  for (const fs::directory_entry& cell : fs::directory_iterator(cache / "runners")) {
    if (cell.last_write_time(gone) < abandoned && !gone) fs::remove_all(cell, gone);
  }
  return cache / "runners";
}

}  // namespace

LauncherCell::LauncherCell(const fs::path& cache, bool confined)
    : folder_(CellsFolder(cache)), confined_(confined) {
  fs::create_directories(room() / "scratch");
}

Process::Options LauncherCell::Command(const fs::path& program, const std::string& uuid) const {
  Process::Options options{.command = {program, "runner", "0", "--host-code"},
                           .errors = folder_.path() / "output"};
  std::vector<std::string>& environment = options.environment.emplace();
  environment.push_back("CUDA_VISIBLE_DEVICES=" + uuid);
  if (confined_) {
    options.command.insert(options.command.end(),
                           {"--confine", room(), "--libraries", FindToolkit().nvrtc.parent_path()});
    environment.insert(environment.end(),
                       {"CUDA_CACHE_DISABLE=1", "TMPDIR=" + (room() / "scratch").string()});
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    // The driver's library may be found only through this path.
    if (confined_ ? variable.starts_with("LD_LIBRARY_PATH=")
                  : !variable.starts_with("CUDA_VISIBLE_DEVICES="))
      environment.emplace_back(variable);
  }
  return options;
}

fs::path LauncherCell::Link(const fs::path& file) const {
  const fs::path link = room() / file.filename();
  std::error_code error;
  if (!fs::exists(link)) fs::create_hard_link(file, link, error);
  if (error) throw Failed("cannot give {} to the runner: {}", file.string(), error.message());
  return link;
}

void LauncherCell::Admit(link::RunRequest& request) const {
  if (!confined_) return;
  const auto admit = [&](link::Kernel& kernel) {
    kernel.set_binary_path(Link(kernel.binary_path()));
  };
  for (link::Launchable& launchable : *request.mutable_launchables())
    admit(*launchable.mutable_kernel());
  if (!request.has_prepare()) return;
  link::Prepare& prepare = *request.mutable_prepare();
  admit(*prepare.mutable_support());
  std::ranges::for_each(*prepare.mutable_other_supports(), admit);
  for (const std::string& sha256 : prepare.needed()) Link(fs::path(prepare.blobs()) / sha256);
  prepare.set_blobs(room());
}

std::string LauncherCell::Output() const {
  std::ifstream file(folder_.path() / "output", std::ios::binary | std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, static_cast<std::streamoff>(file.tellg()) - kOutputBytes));
  return Trim(Printable(std::string(std::istreambuf_iterator<char>(file), {}), kOutputBytes));
}

}  // namespace warpsweep
