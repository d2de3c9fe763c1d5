#include "spec/code/code_text.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "core/text.h"
#include "spec/limits.h"

namespace warpsweep::spec {
namespace {

constexpr size_t kMaxCodeLength = 1024;

}  // namespace

bool IsIdentifier(std::string_view text) {
  return !text.empty() && text.size() <= kMaxNameLength && !absl::ascii_isdigit(text[0]) &&
         std::ranges::all_of(text, IsWordPart);
}

bool IsPlainCode(std::string_view text) {
  constexpr std::string_view kPunctuation = " :<>,*&.+-/()[]|!=~^";
  const auto plain = [&](char c) {
    return IsWordPart(c) || kPunctuation.find(c) != std::string_view::npos;
  };
  const auto holds = [&](std::string_view part) {
    return text.find(part) != std::string_view::npos;
  };
  return text.size() <= kMaxCodeLength && std::ranges::all_of(text, plain) && !holds("//") &&
         !holds("/*") && !holds("_Pragma") && !text.starts_with('/') && !text.ends_with('/');
}

bool IsLoweredName(std::string_view text) {
  return !text.empty() && text.size() <= kMaxExpressionLength &&
         std::ranges::all_of(text, [](char c) { return IsWordPart(c) || c == '$'; });
}

bool IsIncludeName(std::string_view text) {
  const auto plain = [](char c) { return !absl::ascii_iscntrl(c) && c != '"' && c != '\\'; };
  return !text.empty() && text.size() <= 255 && text[0] != '/' && std::ranges::all_of(text, plain);
}

void ForEachPart(std::string_view text, const std::function<void(std::string_view, bool)>& visit) {
  while (!text.empty()) {
    const bool word = IsWordPart(text[0]);
    size_t length = 1;
    while (length < text.size() && IsWordPart(text[length]) == word) ++length;
    visit(text.substr(0, length), word);
    text.remove_prefix(length);
  }
}

bool Mentions(std::string_view text, std::string_view word) {
  if (word.empty()) return false;
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || !IsWordPart(text[at - 1])) && (end == text.size() || !IsWordPart(text[end])))
      return true;
  }
  return false;
}

std::vector<Include> FindIncludes(std::string_view text) {
  std::vector<Include> includes;
  for (size_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const auto take = [&](std::string_view word) {
      line.remove_prefix(std::min(line.find_first_not_of(" \t\f\v"), line.size()));
      if (!line.starts_with(word)) return false;
      line.remove_prefix(word.size());
      return true;
    };
    if (!take("#") || !take("include")) continue;
    const bool quoted = take("\"");
    if (quoted || take("<"))
      includes.push_back({line.substr(0, line.find(quoted ? '"' : '>')), quoted, number});
  }
  return includes;
}

}  // namespace warpsweep::spec
