#include "cli/print/capture_report.h"

#include "cli/print/table.h"
#include "core/results/result.h"
#include "core/space/space.h"
#include "core/text.h"
#include "core/units.h"

namespace warpsweep {
namespace {

constexpr size_t kMostKernelRows = 15;
constexpr size_t kKernelNameWidth = 70;

std::string ShareText(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string KernelRemark(const std::string& kernel, const std::string& text) {
  return fmt::format("{}: {}\n", OneLine(kernel, kKernelNameWidth), Hanging(text));
}

}  // namespace

std::string CaptureText(const v1::Capture& captured) {
  std::vector<Row> rows{{"share", "GPU time", "launches", "kernel", "spec"}};
  std::string remarks;
  size_t others = 0;
  double others_share = 0;
  for (const v1::CapturedKernel& kernel : captured.kernels()) {
    if (!kernel.reason().empty())
      remarks += KernelRemark(kernel.name(), "it is not captured: " + kernel.reason());
    for (const std::string& note : kernel.notes()) remarks += KernelRemark(kernel.name(), note);
    if (rows.size() > kMostKernelRows && (kernel.spec() + kernel.reason()).empty()) {
      ++others;
      others_share += kernel.share();
      continue;
    }
    rows.push_back({ShareText(kernel.share()), FormatDuration(kernel.gpu_seconds()),
                    FormatCount(kernel.launches()), OneLine(kernel.name(), kKernelNameWidth),
                    kernel.spec()});
  }
  if (others > 0)
    rows.push_back(
        {ShareText(others_share), "", "", fmt::format("{} more, which --json lists", others)});
  for (const std::string& note : captured.notes()) remarks += "Note: " + Hanging(note) + "\n";
  return (captured.kernels().empty() ? "" : Table(rows, 2)) + remarks;
}

std::string TunedCaptureText(const v1::TunedCapture& tuned) {
  std::vector<Row> rows{{"share", "kernel", "job", "speedup", "winner"}};
  std::string remarks;
  for (const v1::TunedCapture::Kernel& kernel : tuned.kernels()) {
    const v1::Job& job = kernel.job();
    const v1::Search* search = LeadSearch(job);
    std::string winner = job.id() == 0 ? "not tuned" : Word(job.state());
    if (search != nullptr && search->has_winner())
      winner =
          search->winner().variant() == kBase ? "the program's own" : search->winner().variant();
    rows.push_back({ShareText(kernel.share()), OneLine(kernel.name(), kKernelNameWidth),
                    job.id() == 0 ? "" : std::to_string(job.id()),
                    fmt::format("{:.3f}", kernel.speedup()), winner});
    if (job.state() == v1::JOB_STATE_FAILED) remarks += KernelRemark(kernel.name(), job.message());
    for (int w = 0; search != nullptr && w < search->warnings_size(); ++w)
      remarks += KernelRemark(kernel.name(), "Warning: " + search->warnings(w));
  }
  return fmt::format("{}{}\nExpected speedup of all the program's kernels together: {:.3f}\n",
                     Table(rows, 2), remarks, tuned.expected_speedup());
}

}  // namespace warpsweep
