#include "spec/values.h"

#include <absl/strings/ascii.h>

#include <cmath>

#include "core/space/value.h"
#include "spec/expression/expression.h"

namespace warpsweep::spec {
namespace {

Object FromRange(const Value& value, const std::string& where) {
  if (const auto* flag = std::get_if<bool>(&value)) return Object::Bool(*flag);
  if (const auto* text = std::get_if<std::string>(&value)) {
    const size_t rest = text->find_first_not_of("0123456789. ");
    if (rest != std::string::npos && rest > 0 && (*text)[rest - 1] == ' ' &&
        absl::ascii_isalpha((*text)[rest])) {
      throw BadAt(where, "{} is no value; leave out the words after the number", Quote(*text));
    }
    return ParseValue(*text, where);
  }
  const double number = std::get<double>(value);
  const bool whole = number == std::floor(number) && std::abs(number) <= 0x1p53;
  return whole ? Object::Int(static_cast<int64_t>(number)) : Object::Float(number);
}

}  // namespace

Object ParseValue(const std::string& text, const std::string& where) {
  const std::string power = Join(Split(text, '^'), "**");
  const bool size = absl::ascii_isdigit(power[0]) &&
                    power.find_first_not_of("0123456789_*<+- ()") == std::string::npos;
  return size ? Expression(power, {}, where).Evaluate() : Object::String(text);
}

Object::List ParseValues(const std::string& name, const std::string& text,
                         const std::string& where) {
  if (text.find_first_of("[(") != std::string::npos) {
    const Object given = Expression(text, {}, where).Evaluate();
    return given.kind() == Object::Kind::kList ? given.AsList() : Object::List{given};
  }
  // A text such as "1-8" or "1..8" would otherwise pass for a subtraction, or for code.
  if (absl::ascii_isdigit(text[0]) &&
      text.find_first_not_of("0123456789 .-") == std::string::npos &&
      (text.find('-') != std::string::npos || text.find("..") != std::string::npos)) {
    throw BadAt(where, "{} is no range; write start:end:step, such as 1:8:1", Quote(text));
  }
  Object::List values;
  for (const Value& value : At(where, [&] { return ParseList(name, text); }))
    values.push_back(FromRange(value, where));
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

}  // namespace warpsweep::spec
