#include "kernels/shared/options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"
#include "kernels/shared/device/shared.h"
#include "kernels/shared/item_type.h"

namespace warpsweep::declared {
namespace {

constexpr const char* kCustom = "custom";
constexpr size_t kMaxSourceBytes = size_t{64} << 10;
constexpr size_t kHashDigits = 16;

// Removes an option, ignoring case, and returns its value.
std::string Take(v1::Problem& problem, const std::string& name) {
  for (const auto& [given, value] : problem.options()) {
    if (Lower(Trim(given)) != name) continue;
    std::string taken = Lower(Trim(value));
    problem.mutable_options()->erase(std::string(given));
    return taken;
  }
  return "";
}

v1::Problem WithListedOptions(const FamilyInfo& info, const v1::Problem& problem) {
  v1::Problem normal;
  normal.set_kernel(info.name);
  std::vector<std::string> names;
  for (const OptionInfo& option : info.options) {
    (*normal.mutable_options())[option.name] = option.values.front();
    names.push_back(option.name);
  }
  for (const auto& [given_name, given_value] : problem.options()) {
    const auto option = std::ranges::find(info.options, Lower(Trim(given_name)), &OptionInfo::name);
    if (option == info.options.end()) {
      throw BadInput("{} has no option {}; {}", info.name, Quote(given_name),
                     Suggest(given_name, names));
    }
    std::string value = Lower(Trim(given_value));
    if (bool flag = false; option->values.front() == "false" && absl::SimpleAtob(value, &flag)) {
      value = flag ? "true" : "false";
    }
    if (std::ranges::find(option->values, value) == option->values.end()) {
      throw BadInput("unknown {} {} for {}; {}", option->name, Quote(given_value), info.name,
                     Suggest(value, option->values));
    }
    (*normal.mutable_options())[option->name] = value;
  }
  return normal;
}

// `rest` is the problem without its option `source`, whose value was `hash`.
v1::Problem WithOwnType(const FamilyInfo& info, v1::Problem rest, std::string hash) {
  if (rest.source().size() > kMaxSourceBytes)
    throw BadInput("the source is over the limit of {} KiB", kMaxSourceBytes >> 10);
  if (!rest.source().empty()) hash = Sha256(rest.source()).substr(0, kHashDigits);
  if (hash.size() != kHashDigits || !std::ranges::all_of(hash, absl::ascii_isxdigit))
    throw BadInput("source={} is no source's hash; give the file with --source", Quote(hash));
  int bytes = 0;
  if (!absl::SimpleAtoi(Take(rest, "bytes"), &bytes) || bytes < 1 || bytes > kMaxItemBytes) {
    throw BadInput(
        "tiles are scaled by sizeof(Item), so give it, from 1 to {}, as in --set bytes=16",
        kMaxItemBytes);
  }
  for (const char* name : {"type", "op"}) {
    if (const std::string value = Take(rest, name); !value.empty() && value != kCustom)
      throw BadInput("the source defines the {0}, so leave out {0}={1}", name, Quote(value));
  }
  v1::Problem normal = WithListedOptions(info, rest);
  normal.set_source(rest.source());
  auto& options = *normal.mutable_options();
  options["type"] = kCustom;
  options["op"] = kCustom;
  options["bytes"] = std::to_string(bytes);
  options["source"] = hash;
  return normal;
}

TypeInfo ItemType(const v1::Problem& problem) {
  const std::string& name = problem.options().at("type");
  if (name != kCustom) return FindItemType(name);
  return {.name = kCustom,
          .c_name = "::Item",
          .std_name = "::Item",
          .bytes = std::stoi(problem.options().at("bytes"))};
}

TypeInfo ValueType(const v1::Problem& problem) {
  const auto value = problem.options().find("value");
  if (value != problem.options().end() && value->second != "none")
    return FindItemType(value->second);
  return {.name = "none", .c_name = "void", .std_name = "cub::NullType"};
}

TypeInfo OffsetType(const FamilyInfo& info, const v1::Problem& problem) {
  const bool wide = problem.options().at("offset") == "8";
  if (!info.unsigned_offsets) return FindItemType(wide ? "i64" : "i32");
  // CUB's public API picks exactly these types, and std::uint64_t is another.
  TypeInfo type = FindItemType(wide ? "u64" : "u32");
  type.std_name = type.c_name = wide ? "unsigned long long" : "unsigned";
  return type;
}

}  // namespace

OptionInfo OffsetOption() { return {"offset", {"4", "8"}}; }

v1::Problem NormalProblem(const FamilyInfo& info, const v1::Problem& problem) {
  v1::Problem rest = problem;
  const std::string hash = Take(rest, "source");
  if (info.takes_source && !(hash.empty() && problem.source().empty()))
    return WithOwnType(info, rest, hash);
  if (!problem.source().empty())
    throw BadInput("{} takes no source; leave it out, or tune a spec of your own", info.name);
  return WithListedOptions(info, problem);
}

Options::Options(const FamilyInfo& info, const v1::Problem& problem)
    : all(problem.options()),
      item(ItemType(problem)),
      value(ValueType(problem)),
      offset(OffsetType(info, problem)) {}

}  // namespace warpsweep::declared
