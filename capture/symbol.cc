#include "capture/symbol.h"

#include <absl/strings/str_replace.h>
#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "core/text.h"

namespace warpsweep::capture {
namespace {

int Opens(char mark) {
  if (mark == '<' || mark == '(' || mark == '{' || mark == '[') return 1;
  return mark == '>' || mark == ')' || mark == '}' || mark == ']' ? -1 : 0;
}

// Removes the bracketed list that `text` ends with, and returns its items.
std::vector<std::string> TakeLastList(std::string& text) {
  std::vector<std::string> items;
  size_t end = text.size() - 1;
  int depth = 0;
  for (size_t i = text.size(); i-- > 0;) {
    depth -= Opens(text[i]);
    if (depth != 0 && !(depth == 1 && text[i] == ',')) continue;
    if (std::string item = Trim(text.substr(i + 1, end - i - 1)); !item.empty())
      items.insert(items.begin(), std::move(item));
    end = i;
    if (depth == 0) break;
  }
  text.resize(end);
  return items;
}

// Only a template's name has a return type before it.
std::string WithoutReturnType(const std::string& text) {
  int depth = 0;
  for (size_t i = text.size(); i-- > 0;) {
    depth -= Opens(text[i]);
    if (depth == 0 && text[i] == ' ') return text.substr(i + 1);
  }
  return text;
}

}  // namespace

Symbol Demangle(const std::string& lowered) {
  const std::unique_ptr<char, decltype(&std::free)> plain(
      lowered.starts_with("_Z") ? abi::__cxa_demangle(lowered.c_str(), nullptr, nullptr, nullptr)
                                : nullptr,
      std::free);
  if (!plain) return {lowered, lowered};
  std::string text = absl::StrReplaceAll(plain.get(), {{"(anonymous namespace)::", ""}});
  // nvcc puts what has internal linkage into a namespace of its own.
  if (const size_t end = text.find("::");
      text.starts_with("_INTERNAL_") && end != std::string::npos)
    text.erase(0, end + 2);
  Symbol symbol;
  if (text.ends_with(')')) symbol.parameter_types = TakeLastList(text);
  symbol.head = symbol.name = WithoutReturnType(text);
  if (symbol.head.ends_with('>')) symbol.template_arguments = TakeLastList(symbol.head);
  return symbol;
}

}  // namespace warpsweep::capture
