#include "formats/spec/values.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>

#include "core/value.h"
#include "spec/expression.h"

namespace warpsweep::spec {
namespace {

Object FromRange(const Value& value, const Entry& entry) {
  if (const auto* flag = std::get_if<bool>(&value)) return Object::Bool(*flag);
  if (const auto* text = std::get_if<std::string>(&value)) {
    return ReadValue({.key = entry.key, .where = entry.where, .value = Object::String(*text)});
  }
  const double number = std::get<double>(value);
  const bool whole = number == std::floor(number) && std::abs(number) <= 0x1p53;
  return whole ? Object::Int(static_cast<int64_t>(number)) : Object::Float(number);
}

}  // namespace

Object ReadValue(const Entry& entry) {
  const std::string text = entry.Size().text();
  const bool size = entry.IsString() && absl::ascii_isdigit(text[0]) &&
                    text.find_first_not_of("0123456789_*<+- ()") == std::string::npos;
  return size ? Expression(text, {}, entry.where).Evaluate() : entry.value;
}

Object::List ReadValues(const Entry& entry) {
  Object::List values;
  if (!entry.IsString()) {
    CheckCount(entry.where, "values", entry.List().size(), kMaxListLength);
    for (const Entry& item : entry.List()) values.push_back(ReadValue(item));
    return values;
  }
  const std::string text = entry.Text().text();
  if (text.find_first_of("[(") != std::string::npos) {
    const Object given = Expression(text, {}, entry.where).Evaluate();
    return given.kind() == Object::Kind::kList ? given.AsList() : Object::List{given};
  }
  // It would otherwise pass for a subtraction, or for code.
  if (absl::ascii_isdigit(text[0]) &&
      text.find_first_not_of("0123456789 .-") == std::string::npos &&
      (text.find('-') != std::string::npos || text.find("..") != std::string::npos)) {
    throw BadAt(entry.where, "{} is no range; write start:end:step, such as 1:8:1", Quote(text));
  }
  for (const Value& value : At(entry.where, [&] { return ParseRange(entry.key, text); })) {
    values.push_back(FromRange(value, entry));
  }
  return values;
}

google::protobuf::Value ToMessage(const Object& value, const std::string& where) {
  if (value.kind() == Object::Kind::kBool) return ToProto(value.IsTrue());
  if (value.kind() == Object::Kind::kString) return ToProto(value.AsString());
  constexpr int64_t kMaxExact = int64_t{1} << 53;
  if (value.IsInt() && (value.AsInt() > kMaxExact || value.AsInt() < -kMaxExact)) {
    throw BadAt(where, "{} is beyond the limit of 2^53 for a value; use a scalar", value.AsInt());
  }
  return ToProto(At(where, [&] { return value.AsFloat(); }));
}

void SetValues(const Object::List& values, v1::SpecParameter& parameter) {
  parameter.clear_values();
  for (const Object& value : values) *parameter.add_values() = ToMessage(value, parameter.where());
  parameter.set_real(std::ranges::count(values, Object::Kind::kFloat, &Object::kind) > 0);
}

v1::SpecText MakeText(const std::string& text, const std::string& where) {
  v1::SpecText out;
  out.set_text(text);
  out.set_where(where);
  return out;
}

std::string ToSpecName(std::string_view text) {
  std::string name(text.substr(0, kMaxNameLength));
  for (char& c : name) {
    const bool inner = &c != name.data() && (c == '-' || c == '.');
    if (!absl::ascii_isalnum(c) && !inner) c = '_';
  }
  return name;
}

}  // namespace warpsweep::spec
