#include "formats/winners/cccl_json.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>

#include "core/error.h"
#include "core/results/result.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/json.h"
#include "formats/tuners/result_table.h"
#include "kernels/registry.h"
#include "kernels/shared/item_type.h"
#include "kernels/variant_name.h"

namespace warpsweep {
namespace {

// Maps a word of a key to the option that it stands for.
struct Token {
  const char* word;
  const char* option;
  const char* value;
  bool everywhere = false;  // If set, every family writes the word. Any family may read any word.
};

constexpr std::array<Token, 17> kTokens{{
    {"float32", "type", "f32", true},
    {"float64", "type", "f64", true},
    {"accum8", "type", "i64"},
    {"1B", "type", "i8"},
    {"2B", "type", "i16"},
    {"4B", "type", "i32"},
    {"8B", "type", "i64"},
    {"plus", "op", "sum"},
    {"min", "op", "min"},
    {"max", "op", "max"},
    {"inclusive", "inclusive", "true"},
    {"descending", "order", "descending"},
    {"o4", "offset", "4"},
    {"o8", "offset", "8", true},
    {"int8", "type", "i8"},
    {"int32", "type", "i32"},
    {"int64", "type", "i64"},
}};

// Says where an entry keeps a parameter. Only scan's look-back parameters are in groups.
struct Field {
  const char* param;
  const char* group;
  const char* name;
};

constexpr std::array<Field, 7> kFields{{{"ipt", "", "items"},
                                        {"tpb", "", "threads"},
                                        {"ns", "delay", "ns"},
                                        {"dcid", "delay", "dcid"},
                                        {"l2w", "delay", "l2w"},
                                        {"trp", "load", "transpose"},
                                        {"ld", "load", "modifier"}}};

std::string UnnamedModel(const std::string& arch) { return fmt::format("unnamed {} GPU", arch); }

std::vector<std::string> Sections() {
  std::vector<std::string> sections;
  for (const Family* family : Families()) {
    const CcclName& name = family->info().cccl;
    if (!name.section.empty() && name.mark.empty()) sections.push_back(name.section);
  }
  return sections;
}

// A recorded kernel goes into a section of its own name.
CcclName NameOf(const v1::Problem& problem) {
  if (const Family* family = StoredFamily(problem)) return family->info().cccl;
  return {absl::StrReplaceAll(problem.kernel(), {{"-", "_"}})};
}

v1::Problem ReadKey(const std::string& section, const std::vector<std::string>& words) {
  v1::Problem problem;
  problem.set_kernel(section);
  auto& options = *problem.mutable_options();
  for (const std::string& word : std::span(words).subspan(1)) {
    const auto* token =
        std::ranges::find(kTokens, word, [](const Token& t) { return Lower(t.word); });
    const auto marked = std::ranges::find_if(Families(), [&](const Family* family) {
      return !word.empty() && family->info().cccl.mark == word;
    });
    if (token != kTokens.end()) {
      options[token->option] = token->value;
    } else if (marked != Families().end()) {
      problem.set_kernel((*marked)->info().name);
    } else if (std::ranges::count(ItemTypeNames(), word) > 0) {
      options["type"] = word;
    } else if (word.starts_with("value-")) {
      options["value"] = word.substr(6);
    } else if (!word.starts_with("look") && !std::ranges::all_of(word, absl::ascii_isdigit)) {
      throw BadInput("its key has the unknown word {}", Quote(word));
    }
  }
  if (!options.contains("type")) throw BadInput("its key names no type, such as float32 or 4B");
  return GetFamily(problem).Normalize(problem);
}

v1::Result ReadResult(const v1::Problem& problem, const Node& entry, v1::Answer& answer) {
  if (entry["benchmark"].Text().empty())
    throw BadInput("it has no \"benchmark\", the variant's name");
  const v1::Variant variant =
      ParseVariant(GetFamily(problem), problem, std::string(entry["benchmark"].Text()));
  for (const Field& field : kFields) {
    const Node& given = *field.group == 0 ? entry[field.name] : entry[field.group][field.name];
    if (given.IsNull() || ReadNumber(given) == IntParam(variant, field.param)) continue;
    throw BadInput(R"(its "{}" is not the {} of its "benchmark")", field.name, field.param);
  }
  const auto* summary = entry["speedup"].As<Node::List>();
  if (summary == nullptr || summary->size() != 4)
    throw BadInput("its \"speedup\" must be [score, min, mean, max]");
  v1::Result result = MakeResult(variant, {}, {});
  result.clear_score_interval();
  result.set_score(ReadNumber((*summary)[0]));
  result.set_min(ReadNumber((*summary)[1]));
  result.set_mean(ReadNumber((*summary)[2]));
  result.set_max(ReadNumber((*summary)[3]));
  // CUB's own policies take the label's number as the width, where its benchmark took 2^ipv.
  if (const double vec = ReadNumber(entry["vec"]);
      std::isfinite(vec) && vec != 1 << IntParam(variant, "ipv")) {
    (*result.mutable_params()->mutable_fields())["vec"] = ToProto(vec);
    answer.add_notes(fmt::format("it was benchmarked with vec {}, but is published with vec {}",
                                 1 << IntParam(variant, "ipv"), vec));
  }
  return result;
}

std::string Key(const v1::Answer& answer) {
  const v1::Problem& problem = answer.problem();
  std::vector<std::string> words{
      fmt::format("sm{}", ArchNumber(answer.environment().gpu().arch()))};
  const CcclName name = NameOf(problem);
  if (!name.mark.empty()) words.push_back(name.mark);
  if (!answer.result().algorithm().empty()) words.push_back(answer.result().algorithm());
  for (const std::string option : {"type", "value", "op", "inclusive", "order", "offset"}) {
    if (!problem.options().contains(option)) continue;
    const std::string& value = problem.options().at(option);
    const auto* token = std::ranges::find_if(kTokens, [&](const Token& t) {
      return option == t.option && value == t.value &&
             (t.everywhere || std::ranges::count(Split(name.words, ' '), t.word) > 0);
    });
    if (token != kTokens.end()) {
      words.emplace_back(token->word);
    } else if (option == "type") {
      words.push_back(value);
    } else if (option == "value" && value != "none") {
      words.push_back("value-" + value);
    }
  }
  return Join(words, "_");
}

Json Entry(const v1::Answer& answer) {
  const v1::Result& result = answer.result();
  const v1::Variant variant = VariantOf(result);
  const auto& params = result.params().fields();
  Json entry;
  for (const Field& field : kFields) {
    if (!params.contains(field.param) || (*field.group != 0 && result.algorithm() != "lookback"))
      continue;
    (*field.group == 0 ? entry : entry[field.group])[field.name] = IntParam(variant, field.param);
  }
  if (params.contains("ipv"))
    entry["vec"] =
        params.contains("vec") ? IntParam(variant, "vec") : 1 << IntParam(variant, "ipv");
  entry["benchmark"] = result.variant();
  entry["speedup"] = {result.score(), result.min(), result.mean(), result.max()};
  if (const v1::Gpu& gpu = answer.environment().gpu(); gpu.model() != UnnamedModel(gpu.arch())) {
    entry["gpu"] = gpu.model();
    entry["origin"] = Word(answer.environment().origin());
  }
  return entry;
}

}  // namespace

bool IsCcclJson(const Node& root) {
  return std::ranges::any_of(Sections(), [&](const std::string& name) {
    return root[name].As<Node::Object>() != nullptr;
  });
}

std::vector<v1::Answer> ReadCcclJson(const Node& root) {
  std::vector<v1::Answer> answers;
  for (const std::string& section : Sections()) {
    const auto* entries = root[section].As<Node::Object>();
    if (entries == nullptr) continue;
    for (const auto& [key, entry] : *entries) {
      try {
        std::vector<std::string> words = Split(Lower(key), '_');
        v1::Answer& answer = answers.emplace_back();
        v1::Gpu& gpu = *answer.mutable_environment()->mutable_gpu();
        gpu.set_arch(ParseArch(words.front()));
        gpu.set_model(entry["gpu"].Text().empty() ? UnnamedModel(gpu.arch())
                                                  : Printable(entry["gpu"].Text(), 256));
        answer.mutable_environment()->set_provenance(Printable(root["source"].Text(), 256));
        *answer.mutable_problem() = ReadKey(section, words);
        answer.add_notes(
            "its speedups are against the base of its day, which may since have caught up");
        *answer.mutable_result() = ReadResult(answer.problem(), entry, answer);
      } catch (const Error& error) {
        throw BadInput("{} entry {}: {}", section, Quote(key), error.what());
      }
    }
  }
  return answers;
}

bool FitsCcclJson(const v1::Answer& answer) {
  return answer.result().variant() != kBase && !answer.problem().options().contains("source") &&
         !NameOf(answer.problem()).section.empty();
}

std::string FormatCcclJson(const std::vector<v1::Answer>& answers) {
  Json json{{"source", "warpsweep"}};
  // If two answers share a key, the published tuning keeps it.
  std::vector<v1::Answer> ordered = answers;
  std::ranges::stable_partition(
      ordered, [](const v1::Answer& answer) { return answer.result().speedups().empty(); });
  for (const v1::Answer& answer : ordered) {
    if (!FitsCcclJson(answer)) continue;
    const std::string section = NameOf(answer.problem()).section;
    std::string key = Key(answer);
    for (int n = 2; json[section].contains(key); ++n) key = fmt::format("{}_{}", Key(answer), n);
    json[section][key] = Entry(answer);
  }
  return Dump(json);
}

}  // namespace warpsweep
