#include "formats/spec/toml_steps.h"

#include <algorithm>

#include "formats/spec/values.h"
#include "spec/element_type.h"
#include "spec/limits.h"

namespace warpsweep::spec {
namespace {

constexpr auto kLaunchKeys = {"kernel", "grid",        "block", "cluster",
                              "shared", "cooperative", "args"};

void ReadLaunch(const Entry& table, const v1::SpecLaunch* model, v1::SpecLaunch& launch) {
  if (model != nullptr) launch = *model;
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
  if (table.Find("args") != nullptr) launch.clear_arguments();
  for (const Entry& argument : table.ListAt("args")) *launch.add_arguments() = ReadTyped(argument);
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

// Appends a loop, and gives its body.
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
  others.insert(others.end(), {"memset", "value", "steps", "for", "if"});
  return others;
}

bool HasSteps(const Entry& table) {
  return std::ranges::any_of(WithStepKeys({}),
                             [&](auto& key) { return table.Find(key) != nullptr; });
}

void ReadSteps(const Entry& table, Steps& steps, const v1::SpecLaunch* model) {
  RefuseWithout(table, "kernel", kLaunchKeys);
  RefuseWithout(table, "memset", {"value"});
  const auto actions = {table.Find("kernel"), table.Find("memset"), table.Find("steps")};
  if (std::ranges::count(actions, nullptr) != 2) {
    throw BadAt(table.where, R"(give exactly one of "kernel", "memset" and "steps" here)");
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
