#include "core/space/value.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/error.h"
#include "core/text.h"

namespace warpsweep {
namespace {

constexpr int64_t kMaxExact = int64_t{1} << 53;

bool IsWhole(double number) {
  return number == std::floor(number) && std::abs(number) <= static_cast<double>(kMaxExact);
}

Value ParseValue(const std::string& text) {
  if (double number = 0; absl::SimpleAtod(text, &number) && std::isfinite(number)) return number;
  if (const std::string word = Lower(text); word == "true" || word == "false") {
    return word == "true";
  }
  return text;
}

void AppendSteps(std::string_view name, const std::string& text, std::vector<Value>& values) {
  const auto refuse = [&](std::string_view cause, std::string_view way_out) {
    return BadInput("range {} of {} {}; write start:end:step {}, such as 128:1024:32", Quote(text),
                    name, cause, way_out);
  };
  std::vector<int64_t> numbers;
  for (const std::string& part : Split(text, ':')) {
    int64_t number = 0;
    if (!absl::SimpleAtoi(part, &number) || number > kMaxExact || number < -kMaxExact) {
      throw refuse(fmt::format("has {} in place of a number", Quote(part)), "with whole numbers");
    }
    numbers.push_back(number);
  }
  if (numbers.size() > 3) throw refuse("has too many parts", "with two colons");
  const int64_t start = numbers[0];
  const int64_t end = numbers[1];
  const int64_t step = numbers.size() == 3 ? numbers[2] : 1;
  if (step <= 0) throw refuse(fmt::format("has step {}", step), "with a positive step");
  if (end < start) throw refuse("is reversed", "with the smaller end first");
  if (values.size() + static_cast<size_t>((end - start) / step) >= kMaxRangeValues) {
    throw refuse(fmt::format("has over {} values", kMaxRangeValues), "with a larger step");
  }
  for (int64_t value = start; value <= end; value += step) {
    values.emplace_back(static_cast<double>(value));
  }
}

}  // namespace

std::string ToString(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  const double number = std::get<double>(value);
  return IsWhole(number) ? std::to_string(static_cast<int64_t>(number)) : fmt::format("{}", number);
}

google::protobuf::Value ToProto(const Value& value) {
  google::protobuf::Value message;
  if (const auto* text = std::get_if<std::string>(&value)) {
    message.set_string_value(*text);
  } else if (const auto* flag = std::get_if<bool>(&value)) {
    message.set_bool_value(*flag);
  } else {
    message.set_number_value(std::get<double>(value));
  }
  return message;
}

Value FromProto(const google::protobuf::Value& value) {
  if (value.has_string_value()) return value.string_value();
  if (value.has_bool_value()) return value.bool_value();
  if (value.has_number_value() && std::isfinite(value.number_value())) return value.number_value();
  throw BadInput("a parameter or axis must be a finite number, a boolean or a string");
}

std::vector<Value> ParseList(std::string_view name, std::string_view text) {
  std::vector<Value> values;
  for (const std::string& part : Split(text, ',')) {
    if (part.empty()) continue;
    const bool qualified = absl::ascii_isalpha(part[0]) && part.find("::") != std::string::npos;
    if (part.find(':') != std::string::npos && !qualified) {
      AppendSteps(name, part, values);
    } else if (values.size() < kMaxRangeValues) {
      values.push_back(ParseValue(part));
    } else {
      throw BadInput("the list of {} has over {} values; shorten it", name, kMaxRangeValues);
    }
  }
  if (values.empty()) {
    throw BadInput("the range of {0} is empty; write {0}=128:1024:32 or {0}=128,256", name);
  }
  std::set<Value> seen;
  std::erase_if(values, [&](const Value& value) { return !seen.insert(value).second; });
  return values;
}

std::vector<Value> ParseRange(std::string_view name, std::string_view text) {
  std::vector<Value> values = ParseList(name, text);
  std::ranges::sort(values);
  return values;
}

std::string FormatRange(const std::vector<Value>& values) {
  std::vector<std::string> parts;
  std::vector<double> numbers;
  for (const Value& value : values) {
    parts.push_back(ToString(value));
    const auto* number = std::get_if<double>(&value);
    if (number != nullptr && IsWhole(*number)) numbers.push_back(*number);
  }
  if (numbers.size() == values.size() && numbers.size() > 2) {
    const double step = numbers[1] - numbers[0];
    const auto uneven = [&](double a, double b) { return b - a != step; };
    if (std::ranges::adjacent_find(numbers, uneven) == numbers.end()) {
      return fmt::format("{}:{}:{}", parts.front(), parts.back(), ToString(step));
    }
  }
  return Join(parts, ",");
}

}  // namespace warpsweep
