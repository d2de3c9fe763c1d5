#include "spec/code/kernel_sites.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "spec/code/code_text.h"

namespace warpsweep::spec {
namespace {

int DepthChange(std::string_view mark, bool angles) {
  if (mark == "(" || mark == "[" || mark == "{" || (angles && mark == "<")) return 1;
  return mark == ")" || mark == "]" || mark == "}" || (angles && mark == ">") ? -1 : 0;
}

bool EndsStatement(const Token& token) {
  return token.text == ";" || token.text == "{" || token.text == "}";
}

// `from` starts with a declaration's first token.
std::optional<KernelSite> ReadKernelSite(TokenSpan from, std::string_view name) {
  KernelSite site;
  bool listed = false;
  for (size_t i = 0; i < from.size() && from[i].text != ";"; ++i) {
    const std::string_view text = from[i].text;
    const std::string_view next = i + 1 < from.size() ? from[i + 1].text : "";
    if (text == name && !listed && (next == "(" || next == "<")) site.name = from.subspan(i, 1);
    if (DepthChange(text, true) != 1) continue;
    const TokenSpan inside = Bracketed(from.subspan(i));
    const std::string_view before = i > 0 ? from[i - 1].text : "";
    if (text == "{") {
      site.body = inside;
      break;
    }
    if (before == "template") {
      site.template_parameters = inside;
    } else if (before == "__launch_bounds__" && i + inside.size() + 1 < from.size()) {
      site.launch_bounds = from.subspan(i - 1, inside.size() + 3);
    } else if (text == "(" && !site.name.empty() && !std::exchange(listed, true)) {
      site.parameters = inside;
    }
    i += inside.size() + 1;
  }
  return listed ? std::optional(site) : std::nullopt;
}

}  // namespace

std::string_view PlainName(std::string_view callee) {
  std::string_view name;
  ForEachPart(callee.substr(0, callee.find('<')), [&](std::string_view part, bool word) {
    if (word) name = part;
  });
  return name;
}

TokenSpan Bracketed(TokenSpan tokens) {
  const bool angles = tokens.front().text == "<";
  int depth = 0;
  int others = 0;  // Within other brackets, < and > compare.
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (angles) others += DepthChange(tokens[i].text, false);
    if (others == 0 && !(angles && DepthChange(tokens[i].text, false) != 0))
      depth += DepthChange(tokens[i].text, angles);
    if (depth == 0) return tokens.subspan(1, i - 1);
  }
  return tokens.subspan(1);
}

std::vector<TokenSpan> SplitList(TokenSpan list, bool angles) {
  std::vector<TokenSpan> items;
  size_t start = 0;
  for (size_t i = 0; i < list.size(); ++i) {
    if (DepthChange(list[i].text, angles) == 1) {
      i += Bracketed(list.subspan(i)).size() + 1;
    } else if (list[i].text == ",") {
      items.push_back(list.subspan(start, i - start));
      start = i + 1;
    }
  }
  if (start < list.size()) items.push_back(list.subspan(start));
  return items;
}

std::vector<KernelSite> FindKernelSites(TokenSpan tokens, std::string_view name) {
  std::vector<KernelSite> sites;
  size_t start = 0;
  bool read = false;  // The statement at `start` has been looked at.
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (EndsStatement(token) || token.directive != 0) {
      start = i + 1;
      read = false;
    } else if (token.text == "__global__" && !std::exchange(read, true)) {
      if (const auto site = ReadKernelSite(tokens.subspan(start), name)) sites.push_back(*site);
    }
  }
  return sites;
}

std::string WithLaunchBounds(std::string_view source, std::string_view name,
                             std::string_view arguments) {
  const std::vector<Token> tokens = Tokenize(source);
  const auto offset = [&](const Token& token) {
    return static_cast<size_t>(token.text.data() - source.data());
  };
  std::string text;
  size_t done = 0;
  for (const KernelSite& site : FindKernelSites(tokens, name)) {
    const TokenSpan own = site.launch_bounds;
    // The attribute must come before any scope of the name.
    const Token* first = site.name.data();
    while (first - tokens.data() >= 2 && first[-1].text == "::") first -= 2;
    const size_t begin = offset(own.empty() ? *first : own.front());
    const size_t end = own.empty() ? begin : offset(own.back()) + 1;
    if (begin < done) continue;
    text += source.substr(done, begin - done);
    text += "__launch_bounds__(" + std::string(arguments) + (own.empty() ? ") " : ")");
    text.append(std::ranges::count(source.substr(begin, end - begin), '\n'), '\n');
    done = end;
  }
  return text + std::string(source.substr(done));
}

}  // namespace warpsweep::spec
