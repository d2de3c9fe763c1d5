#pragma once

#include <google/protobuf/struct.pb.h>

#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace warpsweep {

// Of a parameter or a workload axis. Whole numbers are exact up to 2^53.
using Value = std::variant<double, bool, std::string>;

inline constexpr size_t kMaxRangeValues = 65536;

// As it stands in a variant's name: "384", "0.5", "true", "row".
std::string ToString(const Value& value);

google::protobuf::Value ToProto(const Value& value);

// Refuses null, lists, structs and numbers that are not finite.
Value FromProto(const google::protobuf::Value& value);

// The distinct values of "start:end:step" (both ends included), of "start:end", of a single
// value, or of a comma-separated list of those. `name` is the parameter, for error messages.
std::vector<Value> ParseList(std::string_view name, std::string_view text);

// The same, sorted.
std::vector<Value> ParseRange(std::string_view name, std::string_view text);

// The inverse of ParseRange.
std::string FormatRange(const std::vector<Value>& values);

}  // namespace warpsweep
