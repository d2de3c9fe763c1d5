#include "formats/spec/toml_steps.h"

#include <algorithm>

#include "formats/spec/values.h"
#include "spec/data/encoding.h"
#include "spec/limits.h"

namespace warpsweep::spec {
namespace {

using Arguments = google::protobuf::RepeatedPtrField<v1::SpecArgument>;

constexpr auto kLaunchKeys = {"kernel", "grid",        "block",    "cluster",
                              "shared", "cooperative", "carveout", "launch_bounds"};

bool IsTensorMap(const Entry& entry) {
  return entry.kind == Entry::Kind::kTable && entry.Find("tensor_map") != nullptr &&
         entry.Get("tensor_map").IsString();
}

v1::SpecArgument ReadTensorMap(const Entry& table) {
  table.AllowKeys({"tensor_map", "sizes", "strides", "box", "swizzle", "l2_promotion"});
  v1::SpecArgument argument;
  argument.mutable_value()->set_where(table.where);
  v1::SpecTensorMap& map = *argument.mutable_tensor_map();
  *map.mutable_buffer() = table.Get("tensor_map").Text();
  for (const Entry& size : table.Get("sizes").List()) *map.add_sizes() = size.Size();
  for (const Entry& stride : table.ListAt("strides")) *map.add_strides() = stride.Size();
  for (const Entry& side : table.Get("box").List()) *map.add_box() = side.Size();
  if (const Entry* swizzle = table.Find("swizzle")) *map.mutable_swizzle() = swizzle->Size();
  if (const Entry* bytes = table.Find("l2_promotion")) *map.mutable_l2_promotion() = bytes->Size();
  return argument;
}

// An inner table is an inner struct, and a list is an array.
void AddMembers(const Entry& entry, const std::string& path, v1::SpecStruct& structure) {
  if (entry.kind == Entry::Kind::kScalar || IsTensorMap(entry)) {
    v1::SpecMember& member = *structure.add_members();
    member.set_path(path);
    *member.mutable_value() = IsTensorMap(entry) ? ReadTensorMap(entry) : ReadTyped(entry);
    return;
  }
  for (size_t i = 0; i < entry.items.size(); ++i) {
    const Entry& item = entry.items[i];
    AddMembers(item,
               entry.kind == Entry::Kind::kList ? fmt::format("{}[{}]", path, i)
                                                : (path.empty() ? "" : path + ".") + item.key,
               structure);
  }
}

v1::SpecArgument ReadArgument(const Entry& entry) {
  if (IsTensorMap(entry)) return ReadTensorMap(entry);
  if (entry.kind != Entry::Kind::kTable) return ReadTyped(entry);
  v1::SpecArgument argument;
  argument.mutable_value()->set_where(entry.where);
  AddMembers(entry, "", *argument.mutable_structure());
  return argument;
}

Arguments ReadArguments(const Entry& table, const v1::SpecStep* model) {
  if (table.Find("args") == nullptr && model != nullptr)
    return model->has_call() ? model->call().arguments() : model->launch().arguments();
  Arguments arguments;
  for (const Entry& argument : table.ListAt("args")) *arguments.Add() = ReadArgument(argument);
  return arguments;
}

void ReadLaunch(const Entry& table, const v1::SpecStep* model, v1::SpecLaunch& launch) {
  if (model != nullptr) launch = model->launch();
  *launch.mutable_kernel() = table.Get("kernel").Text();
  const auto read_sides = [&](const char* key, auto& sides, bool needed) {
    if (table.Find(key) == nullptr && !(needed && sides.empty())) return;
    sides.Clear();
    for (const Entry& side : table.Get(key).List()) *sides.Add() = side.Size();
  };
  read_sides("grid", *launch.mutable_grid(), true);
  read_sides("block", *launch.mutable_block(), true);
  read_sides("cluster", *launch.mutable_cluster(), false);
  if (const Entry* shared = table.Find("shared")) *launch.mutable_shared_bytes() = shared->Size();
  if (const Entry* flag = table.Find("cooperative")) launch.set_cooperative(flag->Bool());
  if (const Entry* percent = table.Find("carveout")) *launch.mutable_carveout() = percent->Text();
  launch.clear_launch_bounds();  // A reference does not take the tuned kernel's.
  for (const Entry& bound : table.ListAt("launch_bounds"))
    *launch.add_launch_bounds() = bound.Size();
  *launch.mutable_arguments() = ReadArguments(table, model);
}

void RefuseWithout(const Entry& table, const char* needed,
                   std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (const Entry* stray = table.Find(key); stray != nullptr && table.Find(needed) == nullptr) {
      throw BadAt(stray->where, "{} has no {} beside it; add one, or move the key", Quote(key),
                  Quote(needed));
    }
  }
}

// Appends a loop, and returns its body.
Steps& AddLoop(const v1::SpecText& head, Steps& steps) {
  const size_t in = head.text().find(" in ");
  if (in == std::string::npos) {
    throw BadAt(head.where(), "{} is no loop; write it as \"k in range(8)\"", Quote(head.text()));
  }
  v1::SpecStep& step = *steps.Add();
  step.set_where(head.where());
  step.mutable_loop()->set_variable(Trim(head.text().substr(0, in)));
  *step.mutable_loop()->mutable_values() = MakeText(Trim(head.text().substr(in + 4)), head.where());
  return *step.mutable_loop()->mutable_steps();
}

}  // namespace

std::vector<std::string> WithStepKeys(std::vector<std::string> others) {
  others.insert(others.end(), kLaunchKeys.begin(), kLaunchKeys.end());
  others.insert(others.end(), {"args", "launcher", "memset", "value", "steps", "for", "if"});
  return others;
}

bool HasSteps(const Entry& table) {
  return std::ranges::any_of(WithStepKeys({}),
                             [&](auto& key) { return table.Find(key) != nullptr; });
}

void ReadSteps(const Entry& table, Steps& steps, const v1::SpecStep* model) {
  RefuseWithout(table, "kernel", kLaunchKeys);
  if (table.Find("launcher") == nullptr) RefuseWithout(table, "kernel", {"args"});
  RefuseWithout(table, "memset", {"value"});
  const auto actions = {table.Find("kernel"), table.Find("launcher"), table.Find("memset"),
                        table.Find("steps")};
  if (std::ranges::count(actions, nullptr) != 3) {
    throw BadAt(table.where,
                R"(give exactly one of "kernel", "launcher", "memset" and "steps" here)");
  }
  const Entry* loop = table.Find("for");
  Steps& body = loop == nullptr ? steps : AddLoop(loop->Text(), steps);
  const int first = body.size();
  for (const Entry& inner : table.ListAt("steps")) {
    inner.AllowKeys(WithStepKeys({}));
    ReadSteps(inner, body);
  }
  if (const Entry* kernel = table.Find("kernel")) {
    v1::SpecStep& step = *body.Add();
    step.set_where(kernel->where);
    ReadLaunch(table, model, *step.mutable_launch());
  } else if (const Entry* launcher = table.Find("launcher")) {
    v1::SpecStep& step = *body.Add();
    step.set_where(launcher->where);
    *step.mutable_call()->mutable_launcher() = launcher->Text();
    *step.mutable_call()->mutable_arguments() = ReadArguments(table, model);
  } else if (const Entry* buffer = table.Find("memset")) {
    v1::SpecStep& step = *body.Add();
    step.set_where(buffer->where);
    *step.mutable_memset()->mutable_buffer() = buffer->Text();
    if (const Entry* value = table.Find("value"))
      *step.mutable_memset()->mutable_value() = value->Text();
  }
  const Entry* condition = table.Find("if");
  for (int i = first; condition != nullptr && i < body.size(); ++i) {
    v1::SpecText both = condition->Text();
    if (body[i].has_condition()) {
      both.set_text(fmt::format("({}) and ({})", both.text(), body[i].condition().text()));
    }
    *body[i].mutable_condition() = both;
  }
}

v1::SpecArgument ReadTyped(const Entry& entry) {
  v1::SpecArgument argument;
  *argument.mutable_value() = entry.Text();
  const auto call = SplitCall(argument.value().text());
  const auto type = call && call->size() == 2 ? FindType(call->front()) : std::nullopt;
  if (!type) return argument;
  argument.set_type(*type);
  // These three are functions too, and keep their meaning.
  if (call->front() != "int" && call->front() != "float" && call->front() != "bool") {
    argument.mutable_value()->set_text(call->back());
  }
  return argument;
}

std::optional<std::vector<std::string>> SplitCall(const std::string& text) {
  size_t start = text.find('(');
  if (start == std::string::npos || text.back() != ')') return std::nullopt;
  std::vector<std::string> parts{Trim(text.substr(0, start++))};
  int depth = 1;
  for (size_t i = start; i < text.size(); ++i) {
    if (depth == 0) return std::nullopt;
    depth += text[i] == '(' || text[i] == '[' ? 1 : (text[i] == ')' || text[i] == ']' ? -1 : 0);
    if (depth == 0 || (depth == 1 && text[i] == ',')) {
      parts.push_back(Trim(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  return depth == 0 ? std::optional(parts) : std::nullopt;
}

}  // namespace warpsweep::spec
