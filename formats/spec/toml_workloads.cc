#include "formats/spec/toml_workloads.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <set>

#include "formats/spec/values.h"
#include "spec/limits.h"
#include "spec/scope.h"

namespace warpsweep::spec {
namespace {

using Axes = google::protobuf::RepeatedPtrField<v1::SpecAxis>;

Axes ReadAxes(const Entry& table) {
  Axes axes;
  for (const Entry& entry : table.Table()) {
    CheckCount(entry.where, "workload axes", axes.size() + 1);
    v1::SpecAxis& axis = *axes.Add();
    axis.set_name(entry.key);
    axis.set_where(entry.where);
    for (const Object& value : ReadValues(entry))
      *axis.add_values() = ToMessage(value, entry.where);
  }
  return axes;
}

std::vector<Workload> Combinations(Axes axes) {
  v1::KernelSpec alone;
  *alone.mutable_axes() = std::move(axes);
  return Scope(alone).Workloads({});
}

// Each table of the list may itself give several values for an axis.
void ReadList(const Entry& list, v1::KernelSpec& message) {
  if (list.items.empty()) throw BadAt(list.where, "the list of workloads is empty; add one");
  *message.mutable_axes() = ReadAxes(list.items.front());
  std::vector<std::string> names;
  for (v1::SpecAxis& axis : *message.mutable_axes()) {
    names.push_back(axis.name());
    axis.clear_values();
  }
  std::set<std::string> listed;
  std::set<std::pair<std::string, Value>> values;
  for (const Entry& table : list.items) {
    table.AllowKeys(names);
    for (const std::string& name : names) table.Get(name);
    for (const Workload& workload : Combinations(ReadAxes(table))) {
      if (!listed.insert(WorkloadName(workload)).second)
        throw BadAt(table.where, "workload {} is listed twice; remove one",
                    Quote(WorkloadName(workload)));
      CheckCount(table.where, "workloads", listed.size());
      *message.add_workloads() = workload;
      for (v1::SpecAxis& axis : *message.mutable_axes()) {
        const google::protobuf::Value& value = workload.fields().at(axis.name());
        if (values.emplace(axis.name(), FromProto(value)).second) *axis.add_values() = value;
      }
    }
  }
}

uint64_t ReadCount(const Entry& entry, int64_t most) {
  Budget budget(kMaxInnerSteps);
  return Expression(entry.Size().text(), {}, entry.where).Whole({}, budget, entry.key, 1, most);
}

}  // namespace

void ReadWorkloads(const Entry& root, v1::KernelSpec& message) {
  const Entry* workloads = root.Find("workloads");
  if (workloads != nullptr && workloads->kind == Entry::Kind::kList) {
    ReadList(*workloads, message);
  } else if (workloads != nullptr) {
    *message.mutable_axes() = ReadAxes(*workloads);
  }
  for (const Entry& guard : root.ListAt("guards")) {
    std::vector<std::string> names;
    for (v1::SpecAxis& axis : *message.mutable_axes()) {
      if (axis.name() == "elements") continue;
      if (names.emplace_back(axis.name()) == guard.String()) axis.set_guard(true);
    }
    if (std::ranges::count(names, guard.String()) > 0) continue;
    throw BadAt(guard.where, "{} is no axis that can be a guard; {}", Quote(guard.String()),
                names.empty() ? "declare it under [workloads]" : Suggest(guard.String(), names));
  }
  for (const Entry& weights : root.TableAt("weights")) {
    const auto axis = std::ranges::find(*message.mutable_axes(), weights.key, &v1::SpecAxis::name);
    if (axis == message.mutable_axes()->end())
      throw BadAt(weights.where, "{} is no axis; declare it under [workloads]", Quote(weights.key));
    axis->set_where(weights.where);
    for (const Entry& weight : weights.List()) axis->add_weights(weight.Number());
  }
  if (const Entry* bytes = root.Find("alignment"))
    message.set_alignment(static_cast<uint32_t>(ReadCount(*bytes, kUsualAlignment)));
  if (const Entry* multiple = root.Find("size_multiple"))
    message.set_size_multiple(ReadCount(*multiple, kMaxElements));
}

std::vector<std::pair<google::protobuf::Struct, Entry>> NameFiles(const Entry& file,
                                                                  const v1::KernelSpec& message) {
  std::vector<std::pair<google::protobuf::Struct, Entry>> files;
  if (file.kind == Entry::Kind::kList) {
    const std::vector<Workload> all =
        message.workloads().empty() ? Combinations(message.axes()) : ToVector(message.workloads());
    if (all.size() != file.items.size()) {
      throw BadAt(file.where, "there are {} files for {} workloads; give one file, or one for each",
                  file.items.size(), all.size());
    }
    for (size_t w = 0; w < all.size(); ++w) files.emplace_back(all[w], file.items[w]);
    return files;
  }
  Axes named;
  for (const v1::SpecAxis& axis : message.axes()) {
    if (file.String().find("{" + axis.name() + "}") != std::string::npos) *named.Add() = axis;
  }
  std::set<std::string> seen;
  for (const Workload& workload :
       message.workloads().empty() ? Combinations(named) : ToVector(message.workloads())) {
    google::protobuf::Struct axes;
    std::vector<std::pair<std::string, std::string>> parts;
    for (const v1::SpecAxis& axis : named) {
      const google::protobuf::Value& value = (*axes.mutable_fields())[axis.name()] =
          workload.fields().at(axis.name());
      parts.emplace_back("{" + axis.name() + "}", ToString(FromProto(value)));
    }
    if (!seen.insert(WorkloadName(axes)).second) continue;
    files.emplace_back(axes, file).second.value =
        Object::String(absl::StrReplaceAll(file.String(), parts));
  }
  return files;
}

}  // namespace warpsweep::spec
