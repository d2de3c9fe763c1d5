#pragma once

#include <string>
#include <vector>

#include "capture/wire.h"
#include "core/text.h"

// These functions spell the parts of a spec that `capture` writes.
namespace warpsweep::capture {

// TOML's basic strings have JSON's escapes.
inline std::string TomlString(const std::string& text) {
  return Message(text).dump(-1, ' ', false, Message::error_handler_t::replace);
}

inline std::string TomlList(std::vector<std::string> texts) {
  for (std::string& text : texts) text = TomlString(text);
  return "[" + Join(texts) + "]";
}

// Returns one text if all are the same, and else a list of them.
inline std::string TomlOneOrList(const std::vector<std::string>& texts) {
  const bool same = std::cmp_equal(std::ranges::count(texts, texts.front()), texts.size());
  return same ? TomlString(texts.front()) : TomlList(texts);
}

// Returns an expression that has each of the values on its launch.
inline std::string ByLaunch(const std::vector<std::string>& values) {
  const bool same = std::cmp_equal(std::ranges::count(values, values.front()), values.size());
  return same ? values.front() : "[" + Join(values) + "][launch]";
}

inline std::string ByLaunch(const std::vector<int64_t>& numbers) {
  std::vector<std::string> values;
  for (const int64_t number : numbers) values.push_back(std::to_string(number));
  return ByLaunch(values);
}

// A comment may be empty.
inline std::string TomlLine(const std::string& key, const std::string& value,
                            const std::string& comment = "") {
  return key + " = " + value + (comment.empty() ? "" : "  # " + OneLine(comment)) + "\n";
}

}  // namespace warpsweep::capture
