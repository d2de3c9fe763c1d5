#include "cli/print/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/print/render.h"
#include "cli/print/table.h"
#include "core/error.h"
#include "core/space/workload.h"
#include "core/units.h"
#include "formats/file.h"
#include "formats/ncu/ncu.h"
#include "os/program.h"

namespace warpsweep {
namespace {

std::string Count(double count) {
  return FormatCount(static_cast<uint64_t>(std::clamp(std::round(count), 0.0, 0x1p63)));
}

// A label and a value for each figure. The value is empty if the profile lacks it.
std::vector<std::pair<const char*, std::string>> Figures(const v1::KernelProfile& k) {
  const auto fixed = [](bool has, double value, const char* unit) {
    return has ? fmt::format("{:.2f}{}", value, unit) : "";
  };
  return {
      {"launches", k.launches() == 0 ? "" : FormatCount(k.launches())},
      {"duration", fixed(k.has_seconds(), k.seconds() * 1e6, " us")},
      {"DRAM bytes", k.has_dram_bytes() ? Count(k.dram_bytes()) : ""},
      {"L2 sectors", k.has_l2_sectors() ? Count(k.l2_sectors()) : ""},
      {"sectors per request", fixed(k.has_sectors_per_request(), k.sectors_per_request(), "")},
      {"bank conflicts", k.has_bank_conflicts() ? Count(k.bank_conflicts()) : ""},
      {"barrier stalls", fixed(k.has_barrier_stall_percent(), k.barrier_stall_percent(), "%")},
      {"registers", k.has_registers() ? Count(k.registers()) : ""},
      {"occupancy", fixed(k.has_occupancy_percent(), k.occupancy_percent(), "%")},
  };
}

// One phase, with a column for each profile.
void AddRows(const std::vector<v1::PhaseProfile>& columns, std::vector<Row>& rows) {
  // By name, and by place among those of that name, since templates share theirs.
  std::vector<std::pair<std::string, int>> order;
  std::map<std::pair<std::string, int>, std::vector<v1::KernelProfile>> kernels;
  Row traffic{"DRAM / algorithm's bytes"};
  for (size_t c = 0; c < columns.size(); ++c) {
    std::map<std::string, int> seen;
    double bytes = 0;
    for (const v1::KernelProfile& kernel : columns[c].kernels()) {
      const auto [entry, is_new] =
          kernels.try_emplace({kernel.name(), seen[kernel.name()]++}, columns.size());
      if (is_new) order.push_back(entry->first);
      entry->second[c] = kernel;
      bytes += kernel.dram_bytes();
    }
    traffic.push_back(
        fmt::format("{:.3f}", bytes / static_cast<double>(columns[c].algorithm_bytes())));
  }
  for (const auto& key : order) {
    rows.push_back({key.first});
    for (size_t f = 0; f < Figures({}).size(); ++f) {
      Row row{fmt::format("  {}", Figures({})[f].first)};
      bool known = false;
      for (const v1::KernelProfile& kernel : kernels.at(key)) {
        const std::string value = Figures(kernel)[f].second;
        known = known || !value.empty();
        row.push_back(value.empty() ? "-" : value);
      }
      if (known) rows.push_back(row);
    }
  }
  if (columns.front().algorithm_bytes() == 0) return;
  rows.push_back({"algorithm's bytes", FormatCount(columns.front().algorithm_bytes())});
  rows.push_back(traffic);
}

// Numbers the kernels that share a name, and gives the lines that say which is which.
std::string NumberNamesakes(v1::PhaseProfile& phase) {
  std::map<std::string, int> counts;
  for (const v1::KernelProfile& kernel : phase.kernels()) ++counts[kernel.name()];
  std::map<std::string, int> seen;
  std::string legend;
  for (v1::KernelProfile& kernel : *phase.mutable_kernels()) {
    if (counts.at(kernel.name()) == 1) continue;
    kernel.set_name(fmt::format("{} #{}", kernel.name(), ++seen[kernel.name()]));
    legend += fmt::format("{} is {}\n", kernel.name(), kernel.signature());
  }
  return legend.empty() ? "" : "\n" + legend;
}

}  // namespace

std::string ProfilesText(const google::protobuf::RepeatedPtrField<v1::Profile>& profiles) {
  const v1::Profile& first = profiles[0];
  std::string text;
  for (int p = 0; p < first.phases_size(); ++p) {
    const std::string& phase = first.phases(p).name();
    std::vector<Row> rows{
        {WorkloadName(first.workload()) + (phase.empty() ? "" : ", phase " + phase)}};
    std::vector<v1::PhaseProfile> columns;
    for (const v1::Profile& profile : profiles) {
      rows[0].push_back(profile.variant());
      columns.push_back(p < profile.phases_size() ? profile.phases(p) : v1::PhaseProfile());
    }
    if (first.variant().empty()) rows.clear();
    AddRows(columns, rows);
    text += (p == 0 ? "" : "\n") + Table(rows);
  }
  return text;
}

int SummarizeReport(const std::string& file, bool json) {
  const std::string text = ReadTextFile(file);
  google::protobuf::RepeatedPtrField<v1::Profile> profiles;
  try {
    const std::vector<NcuLaunch> launches = ParseNcuReport(text);
    const v1::PhaseProfile& phase = *profiles.Add()->add_phases() = SummarizeLaunches(launches);
    for (const std::string& note : OmittedFigureNotes(launches)) Say("Note: " + note);
    const auto has_figures = [](const v1::KernelProfile& kernel) {
      return std::ranges::count_if(Figures(kernel),
                                   [](auto& figure) { return !figure.second.empty(); }) > 1;
    };
    if (std::ranges::none_of(phase.kernels(), has_figures))
      throw BadInput(
          "it has none of the metrics that are shown, such as gpu__time_duration.sum; run ncu with "
          "--set full");
  } catch (const Error& error) {
    throw BadInput("{}: {}", file, error.what());
  }
  const std::string legend = json ? "" : NumberNamesakes(*profiles[0].mutable_phases(0));
  Print(json ? JsonText(profiles[0].phases(0)) : ProfilesText(profiles) + legend);
  return kExitDone;
}

}  // namespace warpsweep
