#pragma once

#include <functional>
#include <string_view>
#include <vector>

// These functions decide which of a user's text may enter generated code.
namespace warpsweep::spec {

bool IsIdentifier(std::string_view text);

// Accepts a type, name or simple expression of C++. Rejects anything that ends a line, a statement
// or a string, or starts a comment or a directive.
bool IsPlainCode(std::string_view text);

// Accepts the name of a kernel or a variable in a cubin.
bool IsLoweredName(std::string_view text);

// Accepts a relative name that can stand between the quotes of an #include or a #line.
bool IsIncludeName(std::string_view text);

// Calls `visit` with each word of a text and each stretch between words. The flag is true for a
// word.
void ForEachPart(std::string_view text, const std::function<void(std::string_view, bool)>& visit);

// Returns whether the text has `word` as a whole word.
bool Mentions(std::string_view text, std::string_view word);

struct Include {
  std::string_view name;  // The name points into the text.
  bool quoted = false;    // If false, the name stands in angle brackets.
  size_t line = 0;
};

// Returns every line that looks like an #include, even inside a conditional or a comment.
std::vector<Include> FindIncludes(std::string_view text);

}  // namespace warpsweep::spec
