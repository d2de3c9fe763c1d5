#pragma once

#include <google/protobuf/struct.pb.h>

#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace warpsweep {

// Holds a value of a parameter or a workload axis. Whole numbers are exact up to 2^53.
using Value = std::variant<double, bool, std::string>;

inline constexpr size_t kMaxRangeValues = 65536;

// Spells a value as a variant's name does: "384", "0.5", "true", "row".
std::string ToString(const Value& value);

google::protobuf::Value ToProto(const Value& value);

// Throws bad input for null, lists, structs and numbers that are not finite.
Value FromProto(const google::protobuf::Value& value);

// Returns the distinct values of "start:end:step" (both ends included), "start:end", a single
// value, or a comma-separated list of these forms. Throws bad input, naming the parameter `name`.
std::vector<Value> ParseList(std::string_view name, std::string_view text);

// Works like ParseList, and sorts the values.
std::vector<Value> ParseRange(std::string_view name, std::string_view text);

// Returns a text from which ParseRange reads `values` back.
std::string FormatRange(const std::vector<Value>& values);

}  // namespace warpsweep
