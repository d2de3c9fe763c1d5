#include "capture/describe/source_facts.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "spec/code/code_text.h"
#include "spec/code/kernel_sites.h"

namespace warpsweep::capture {
namespace {

using spec::Token;
using spec::TokenSpan;
using spec::Words;
using WordsBySide = std::array<Words, 3>;

constexpr int kMostIndirections = 4;
constexpr size_t kLookBackTokens = 3000;

bool HasAt(TokenSpan tokens, size_t i, std::initializer_list<std::string_view> choices) {
  return i < tokens.size() && std::ranges::count(choices, tokens[i].text) > 0;
}

bool IsName(const Token& token) { return spec::IsIdentifier(token.text) && !IsKeyword(token.text); }

// Returns the index of the name that a declaration declares, or its size if it has none.
size_t DeclaredAt(TokenSpan declaration) {
  size_t end = 0;
  while (end < declaration.size() && !HasAt(declaration, end, {"=", "[", "{", ":"})) {
    if (HasAt(declaration, end, {"<", "("}))
      end += spec::Bracketed(declaration.subspan(end)).size();
    ++end;
  }
  const bool named = end > 0 && end <= declaration.size() && IsName(declaration[end - 1]) &&
                     !declaration[end - 1].text.starts_with("__");
  return named ? end - 1 : declaration.size();
}

std::string DeclaredName(TokenSpan declaration) {
  const size_t at = DeclaredAt(declaration);
  return at < declaration.size() ? std::string(declaration[at].text) : "";
}

// Returns the last word of the type, without its template arguments.
std::string TypeWord(TokenSpan declaration) {
  std::string word;
  for (const Token& token : declaration.first(DeclaredAt(declaration))) {
    if (token.text == "<") break;
    if (IsName(token) && !token.text.ends_with("__")) word = token.text;
  }
  return word;
}

void AddMembers(TokenSpan statement, SourceFacts::Parameter& parameter) {
  if (HasAt(statement, 1, {":"})) statement = statement.subspan(2);
  const auto rules_out = [](const Token& token) {
    return HasAt({&token, 1}, 0, {"static", "using", "typedef", "friend", "template", "operator"});
  };
  if (std::ranges::any_of(statement, rules_out)) return;
  const std::vector<TokenSpan> declarators = spec::SplitList(statement, true);
  for (const TokenSpan declarator : declarators) {
    if (std::string name = DeclaredName(declarator); !name.empty())
      parameter.members.emplace_back(std::move(name), TypeWord(declarators.front()));
  }
}

// Finds `struct NAME {...}` or `struct {...} NAME`.
void ReadMembers(TokenSpan tokens, const std::string& type, SourceFacts::Parameter& parameter) {
  for (size_t i = 0; i < tokens.size() && parameter.members.empty(); ++i) {
    const size_t open = i + (HasAt(tokens, i + 1, {"{"}) ? 1 : 2);
    if (!HasAt(tokens, i, {"struct", "class"}) || !HasAt(tokens, open, {"{"})) continue;
    const TokenSpan body = spec::Bracketed(tokens.subspan(open));
    if (!HasAt(tokens, i + 1, {type}) && !HasAt(tokens, open + body.size() + 2, {type})) continue;
    size_t start = 0;
    bool function = false;
    for (size_t at = 0; at < body.size(); ++at) {
      const bool braces = HasAt(body, at, {"{"});
      function = function || HasAt(body, at, {"("});
      if (HasAt(body, at, {"{", "("})) at += spec::Bracketed(body.subspan(at)).size() + 1;
      if (!HasAt(body, at, {";"}) && !(braces && function)) continue;
      if (!std::exchange(function, false)) AddMembers(body.subspan(start, at - start), parameter);
      start = at + 1;
    }
  }
}

// Follows the names in a launch's grid or block back through the variables before it.
class SiteReader {
 public:
  explicit SiteReader(TokenSpan before)
      : before_(before.last(std::min(before.size(), kLookBackTokens))) {}

  WordsBySide Sides(TokenSpan value, int depth = 0) const {
    WordsBySide sides;
    if (HasAt(value, 0, {"dim3"})) value = value.subspan(1);
    if (HasAt(value, 0, {"(", "{"}) && spec::Bracketed(value).size() + 2 == value.size()) {
      const std::vector<TokenSpan> parts = spec::SplitList(spec::Bracketed(value), false);
      for (size_t side = 0; side < std::min(parts.size(), sides.size()); ++side)
        AddWords(parts[side], depth, sides.at(side));
    } else if (value.size() == 1 && depth < kMostIndirections) {
      sides = Sides(ValueOf(value[0].text, ""), depth + 1);
      sides[0].emplace(value[0].text);
      for (size_t side = 0; side < sides.size(); ++side)
        AddWords(ValueOf(value[0].text, kSideNames.at(side)), depth + 1, sides.at(side));
    } else {
      AddWords(value, depth, sides[0]);
    }
    return sides;
  }

 private:
  static constexpr std::array<std::string_view, 3> kSideNames{"x", "y", "z"};

  // Returns what the variable, or one side of it, was last given.
  TokenSpan ValueOf(std::string_view name, std::string_view side) const {
    for (size_t i = before_.size(); i-- > 1;) {
      if (before_[i].text != name || before_[i].directive != 0) continue;
      TokenSpan rest = before_.subspan(i + 1);
      if (!side.empty() && !(HasAt(rest, 0, {"."}) && HasAt(rest, 1, {side}))) continue;
      if (!side.empty()) rest = rest.subspan(2);
      if (HasAt(rest, 0, {"(", "{"}) && HasAt(before_, i - 1, {"dim3", ","}))
        return rest.first(std::min(rest.size(), spec::Bracketed(rest).size() + 2));
      if (!HasAt(rest, 0, {"="})) continue;
      const auto end = std::ranges::find(rest, ";", &Token::text);
      const std::vector<TokenSpan> list = spec::SplitList({rest.begin() + 1, end}, false);
      return list.empty() ? TokenSpan() : list.front();
    }
    return {};
  }

  void AddWords(TokenSpan value, int depth, Words& words) const {
    for (size_t i = 0; i < value.size(); ++i) {
      if (!IsName(value[i]) || !words.emplace(value[i].text).second || depth >= kMostIndirections)
        continue;
      if (HasAt(value, i + 1, {"."}) && HasAt(value, i + 2, {"x", "y", "z"})) {
        words.merge(Sides(value.subspan(i, 1), depth + 1).at(value[i + 2].text[0] - 'x'));
      } else {
        AddWords(ValueOf(value[i].text, ""), depth + 1, words);
      }
    }
  }

  TokenSpan before_;
};

void ReadLaunchSites(const std::string& file, TokenSpan tokens, const std::string& kernel,
                     SourceFacts& facts) {
  const auto opens = [&](size_t at) {
    return HasAt(tokens, at, {"<"}) && HasAt(tokens, at + 1, {"<"}) && HasAt(tokens, at + 2, {"<"});
  };
  for (size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (tokens[i].text != kernel || tokens[i + 1].text != "<") continue;
    const TokenSpan arguments = opens(i + 1) ? TokenSpan() : spec::Bracketed(tokens.subspan(i + 1));
    const size_t at = opens(i + 1) ? i + 1 : i + arguments.size() + 3;
    if (!opens(at)) continue;
    const std::vector<TokenSpan> shape =
        spec::SplitList(spec::Bracketed(tokens.subspan(at + 2)), false);
    if (shape.size() < 2) continue;
    std::vector<std::string> names;
    for (const TokenSpan argument : spec::SplitList(arguments, true))
      names.emplace_back(argument.size() == 1 && IsName(argument[0]) ? argument[0].text : "");
    if (facts.launch_sites.empty()) facts.template_arguments = names;
    for (size_t a = 0; a < facts.template_arguments.size(); ++a) {
      if (a >= names.size() || names[a] != facts.template_arguments[a])
        facts.template_arguments[a] = "";
    }
    facts.launch_sites.push_back(fmt::format("{}:{}", file, tokens[i].line));
    const SiteReader reader(tokens.first(i));
    for (size_t side = 0; side < facts.grid.size(); ++side) {
      facts.grid.at(side).merge(reader.Sides(shape[0]).at(side));
      facts.block.at(side).merge(reader.Sides(shape[1]).at(side));
    }
  }
}

// Adds the names that the definitions of `words` mention, and notes the whole numbers among them.
void FollowDefinitions(const std::vector<SourceText>& files, Words& words, SourceFacts& facts) {
  Words fresh = words;
  for (int round = 0; round < kMostIndirections && !fresh.empty(); ++round) {
    const Words names = std::exchange(fresh, {});
    for (const SourceText& file : files) {
      for (const spec::Definition& site : spec::MakeOutline(file.text, names, {}).definitions) {
        const std::string value = file.text.substr(site.begin, site.end - site.begin);
        if (const auto number = WholeLiteral(value);
            number && site.reach != spec::Definition::Reach::kNever) {
          std::vector<int64_t>& known = facts.constants[site.name];
          if (std::ranges::count(known, *number) == 0) known.push_back(*number);
        }
        spec::ForEachPart(value, [&](std::string_view part, bool /*word*/) {
          if (spec::IsIdentifier(part) && words.emplace(part).second) fresh.emplace(part);
        });
      }
    }
  }
}

// Notes a kernel's parameters, with the type of each that may be a struct. Returns the names that
// the kernel uses.
Words ReadDefinition(const spec::KernelSite& site, std::vector<std::string>& types,
                     SourceFacts& facts) {
  Words used;
  for (const TokenSpan parameter : spec::SplitList(site.template_parameters, true))
    facts.template_parameters.push_back(DeclaredName(parameter));
  for (const TokenSpan parameter : spec::SplitList(site.parameters, true)) {
    facts.parameters.push_back({parameter.size() > 1 ? DeclaredName(parameter) : ""});
    const bool pointer = std::ranges::count(parameter, "*", &Token::text) > 0;
    types.push_back(pointer ? "" : TypeWord(parameter));
  }
  for (const TokenSpan part : {site.name, site.launch_bounds, site.body}) {
    for (const Token& token : part) {
      if (IsName(token)) used.emplace(token.text);
    }
  }
  return used;
}

}  // namespace

std::optional<int64_t> WholeLiteral(std::string_view text) {
  std::string digits = Trim(text);
  if (digits.starts_with('(') && digits.ends_with(')'))
    return WholeLiteral(std::string_view(digits).substr(1, digits.size() - 2));
  digits.erase(digits.find_last_not_of("uUlL") + 1);
  int64_t number = 0;
  return absl::SimpleAtoi(digits, &number) ? std::optional(number) : std::nullopt;
}

std::optional<SourceFacts> ReadSourceFacts(const std::vector<SourceText>& files,
                                           const std::string& kernel) {
  SourceFacts facts;
  std::vector<std::string> types;
  Words used;
  for (const SourceText& file : files) {
    if (!spec::Mentions(file.text, kernel)) continue;
    const std::vector<Token> tokens = spec::Tokenize(file.text);
    ReadLaunchSites(file.name, tokens, kernel, facts);
    for (const spec::KernelSite& site : spec::FindKernelSites(tokens, kernel)) {
      if (!site.body.empty() && used.empty()) used = ReadDefinition(site, types, facts);
    }
  }
  if (used.empty()) return std::nullopt;
  facts.reads_grid_size = used.contains("gridDim");
  for (size_t p = 0; p < types.size(); ++p) {
    for (const SourceText& file : files) {
      if (!types[p].empty() && spec::Mentions(file.text, types[p]))
        ReadMembers(spec::Tokenize(file.text), types[p], facts.parameters[p]);
    }
  }
  used.insert(facts.template_arguments.begin(), facts.template_arguments.end());
  FollowDefinitions(files, used, facts);
  for (WordsBySide* sides : {&facts.grid, &facts.block}) {
    for (Words& words : *sides) FollowDefinitions(files, words, facts);
  }
  return facts;
}

}  // namespace warpsweep::capture
