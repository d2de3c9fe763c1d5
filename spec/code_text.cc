#include "spec/code_text.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "core/text.h"
#include "spec/limits.h"

namespace warpsweep::spec {
namespace {

constexpr size_t kMaxCodeLength = 1024;

struct Option {
  std::string_view name;
  std::string_view alias;
  std::string_view values;  // Separated by spaces. Empty for a flag.
};

constexpr auto kOptions = std::to_array<Option>({
    {"std", "std", "c++03 c++11 c++14 c++17 c++20"},
    {"use_fast_math", "use-fast-math", ""},
    {"ftz", "ftz", "true false"},
    {"fmad", "fmad", "true false"},
    {"prec-div", "prec-div", "true false"},
    {"prec-sqrt", "prec-sqrt", "true false"},
    {"extra-device-vectorization", "extra-device-vectorization", ""},
    {"restrict", "restrict", ""},
    {"generate-line-info", "lineinfo", ""},
    {"device-as-default-execution-space", "default-device", ""},
    {"device-int128", "device-int128", ""},
    {"ptxas-options", "Xptxas",
     "-O0 -O1 -O2 -O3 -dlcm=ca -dlcm=cg -dlcm=cs -dlcm=cv -dscm=wb -dscm=cg -dscm=cs -dscm=wt "
     "--allow-expensive-optimizations=true --allow-expensive-optimizations=false"},
});

// NVRTC always optimises, and has no host compiler.
constexpr auto kIgnored = std::to_array<std::string_view>(
    {"O2", "O3", "w", "m64", "Xcompiler", "expt-relaxed-constexpr", "extended-lambda",
     "expt-extended-lambda", "Wno-deprecated-gpu-targets"});

std::string MacroOption(char letter, std::string_view definition) {
  const size_t equals = letter == 'D' ? definition.find('=') : std::string_view::npos;
  if (!IsIdentifier(definition.substr(0, equals)) ||
      (equals != std::string_view::npos && !IsPlainCode(definition.substr(equals + 1)))) {
    throw BadInput("macro {} is not a plain NAME or NAME=VALUE; define it in the source instead",
                   Quote(definition));
  }
  return fmt::format("-{}{}", letter, definition);
}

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

std::optional<std::string> NormalizeOption(std::string_view option) {
  if (option.starts_with("-D") || option.starts_with("-U")) {
    return MacroOption(option[1], Trim(option.substr(2)));
  }
  const size_t dashes = std::min(option.find_first_not_of('-'), option.size());
  const size_t end = std::min(option.find_first_of("= "), option.size());
  const std::string_view name = option.substr(dashes, end - dashes);
  const std::string value = Trim(option.substr(std::min(end + 1, option.size())));
  if (name == "define-macro") return MacroOption('D', value);
  if (std::ranges::find(kIgnored, name) != kIgnored.end()) return std::nullopt;
  std::vector<std::string> names{"-D", "-U"};
  for (const Option& known : kOptions) {
    const std::string& spelt = names.emplace_back("--" + std::string(known.name));
    if (dashes == 0 || (name != known.name && name != known.alias)) continue;
    if (known.name == "ptxas-options" && value == "-v") return std::nullopt;
    const std::vector<std::string> values = Split(known.values, ' ');
    if (std::ranges::find(values, value) != values.end()) {
      return value.empty() ? spelt : fmt::format("{}={}", spelt, value);
    }
    throw BadInput("option {} cannot be {}; {}", spelt, Quote(value),
                   known.values.empty() ? "give it no value" : Suggest(value, values));
  }
  throw BadInput("compiler option {} is not allowed; {}", Quote(option),
                 Suggest("--" + std::string(name), names));
}

}  // namespace warpsweep::spec
