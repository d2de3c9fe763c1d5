#include "capture/describe/draft.h"

#include <fmt/format.h>

#include <algorithm>

#include "capture/describe/toml_text.h"
#include "capture/symbol.h"
#include "core/element_type.h"
#include "core/results/result.h"

namespace warpsweep::capture {

Draft::Draft(const Subject& subject, const Source* source)
    : subject_(&subject), has_source_(source != nullptr) {
  const Snapshot& first = subject.launches.front();
  code_keys_ = has_source_ ? source->keys
                           : TomlLine("cubin", TomlString(first.cubin), "The program's own code.") +
                                 TomlLine("arch", TomlString(fmt::format("sm_{}", first.arch)));
  Names names;
  arguments_ = DescribeArguments(subject.symbol, subject.launches, source, names);
  proposal_ = Propose(subject.symbol, subject.launches, has_source_ ? &source->facts : nullptr,
                      arguments_.sizes, names);
}

std::vector<std::string> Draft::Paths(size_t index, std::string Snapshot::Memory::* which) const {
  std::vector<std::string> paths;
  for (const Snapshot& launch : subject_->launches) paths.push_back(launch.memory[index].*which);
  return paths;
}

std::string Draft::BufferTable(size_t index) const {
  const BufferPlan& buffer = arguments_.buffers[index];
  const TypeInfo& type = Describe(buffer.type);
  std::vector<int64_t> counts;
  std::vector<std::string> addresses;
  bool holds_addresses = false;
  bool any_holds = false;
  for (const Snapshot& launch : subject_->launches) {
    counts.push_back(static_cast<int64_t>(launch.memory[index].bytes / type.bytes));
    addresses.push_back(fmt::format("{:#x}", launch.memory[index].address));
    holds_addresses = holds_addresses || launch.memory[index].holds_addresses;
    any_holds = any_holds || std::ranges::any_of(launch.memory, &Snapshot::Memory::holds_addresses);
  }
  std::string table = fmt::format("\n[buffers.{}]\n", buffer.name);
  table += TomlLine("type", TomlString(type.name), buffer.remark);
  table += TomlLine("role", TomlString(Word(buffer.role)));
  table += buffer.role == v1::BUFFER_ROLE_OUT
               ? TomlLine("size", TomlString(ByLaunch(counts)))
               : TomlLine("file", TomlOneOrList(Paths(index, &Snapshot::Memory::before)));
  if (const std::string& variable = subject_->launches.front().memory[index].variable;
      !variable.empty())
    table += TomlLine("symbol", TomlString(has_source_ ? Demangle(variable).name : variable));
  if (any_holds) table += TomlLine("address", TomlString(ByLaunch(addresses)));
  if (holds_addresses) table += TomlLine("holds_addresses", "true");
  return table;
}

std::string Draft::CheckTables() const {
  std::string tables = "\n# The program computed these outputs.";
  for (size_t b = 0; b < arguments_.buffers.size(); ++b) {
    const BufferPlan& buffer = arguments_.buffers[b];
    if (buffer.role == v1::BUFFER_ROLE_IN || buffer.check == BufferPlan::Check::kNone) continue;
    tables += fmt::format("\n[check.buffers.{}]\n", buffer.name);
    if (buffer.check == BufferPlan::Check::kAgainstProgram)
      tables += TomlLine("file", TomlOneOrList(Paths(b, &Snapshot::Memory::after)));
    if (buffer.tolerance) tables += TomlLine("atol", fmt::format("{:.3g}", *buffer.tolerance));
  }
  return tables;
}

std::string Draft::Text() const {
  const size_t launches = subject_->launches.size();
  std::string text = "# " + OneLine(subject_->heading) + "\n";
  text += TomlLine("name", TomlString(subject_->name)) + code_keys_ + proposal_.keys;
  std::string args = Join(arguments_.items);
  if (args.size() > 100) args = "\n  " + Join(arguments_.items, ",\n  ") + ",\n";
  text += TomlLine("args", "[" + args + "]");
  if (launches > 1) {
    text +=
        "\n# One winner serves all the captured launches. Each weighs its part of the kernel's "
        "time.\n";
    text += TomlLine("workloads.launch", TomlString(fmt::format("0:{}", launches - 1)));
    text += TomlLine("weights.launch", fmt::format("[{:.3g}]", fmt::join(subject_->weights, ", ")));
    text += TomlLine("guards", TomlList({"launch"}));
  }
  text += proposal_.tables;
  if (!arguments_.scalars.empty()) text += "\n[scalars]\n" + arguments_.scalars;
  for (size_t b = 0; b < arguments_.buffers.size(); ++b) text += BufferTable(b);
  return text + CheckTables();
}

}  // namespace warpsweep::capture
