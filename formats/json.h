#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace google::protobuf {
class Message;
}

namespace warpsweep {

using Json = nlohmann::ordered_json;

// A message as --json prints it. Unlike Protobuf's own mapping, fields keep their names and are
// present when zero, enums are lower-case words, and 64-bit counts are numbers.
Json ToJson(const google::protobuf::Message& message);

// Indented, with a final newline.
std::string Dump(const Json& json);

}  // namespace warpsweep
