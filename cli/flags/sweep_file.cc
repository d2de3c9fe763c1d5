#include "cli/flags/sweep_file.h"

#include <filesystem>
#include <set>

#include "cli/flags/job_spec.h"
#include "cli/flags/kernel_file.h"
#include "formats/file.h"
#include "formats/spec/entry.h"
#include "kernels/registry.h"
#include "server/coordinator.h"
#include "spec/limits.h"
#include "tunable/all_of_cub.h"
#include "tunable/describe.h"

namespace warpsweep {
namespace {

using spec::At;
using spec::BadAt;
using spec::Entry;

constexpr size_t kMaxBytes = size_t{1} << 20;
constexpr size_t kMaxNames = 1000;  // A list holds at most so many.

// A group may have these keys. It takes the top level's limits where it has none of its own.
const std::vector<std::string> kGroupKeys{
    "kernels", "types",    "set",    "params",       "all_params",      "sizes",
    "axes",    "strategy", "budget", "max_variants", "regression_limit"};

std::vector<std::string> Texts(std::span<const Entry> entries) {
  if (entries.size() > kMaxNames)
    throw BadAt(entries.front().where, "a list holds at most {} values", kMaxNames);
  std::vector<std::string> texts;
  for (const Entry& entry : entries) texts.push_back(entry.Text().text());
  return texts;
}

// Gives a table's entries as the flag of the same name takes them.
std::vector<std::string> Assignments(const Entry& group, const char* key) {
  std::vector<std::string> texts;
  for (const Entry& entry : group.TableAt(key))
    texts.push_back(entry.key + "=" + Join(Texts(entry.List()), ","));
  return texts;
}

// The keys that set a job's arguments, with how to leave each out. Those that others depend on come
// last.
const std::vector<std::pair<const char*, void (*)(JobFlags&)>> kSettings{
    {"budget", [](JobFlags& a) { a.budget.clear(); }},
    {"strategy", [](JobFlags& a) { a.strategy.clear(); }},
    {"max_variants", [](JobFlags& a) { a.max_variants.clear(); }},
    {"regression_limit", [](JobFlags& a) { a.regression_limit.clear(); }},
    {"sizes", [](JobFlags& a) { a.sizes.clear(); }},
    {"axes", [](JobFlags& a) { a.axes.clear(); }},
    {"params", [](JobFlags& a) { a.params.clear(); }},
    {"all_params", [](JobFlags& a) { a.all_params = false; }},
    {"set", [](JobFlags& a) { a.options.clear(); }},
    {"types", [](JobFlags& a) { a.type.clear(); }}};

class SweepReader {
 public:
  explicit SweepReader(const std::string& path)
      : path_(path), root_(spec::ParseToml(ReadTextFile(path, kMaxBytes), path)) {}

  LoadedSweep Read() {
    std::vector<std::string> keys = kGroupKeys;
    keys.insert(keys.end(),
                {"name", "schedule", "time_zone", "window", "gpus", "threshold", "groups"});
    root_.AllowKeys(keys);
    v1::Sweep& sweep = loaded_.sweep;
    // One key at a time on a sweep that is in order, so that an error has its line.
    sweep.set_name("unnamed");
    sweep.set_schedule("@daily");
    sweep.set_window_seconds(1);
    if (root_.Find("kernels") != nullptr || root_.Find("groups") == nullptr) ReadGroup(root_);
    for (const Entry& group : root_.ListAt("groups")) {
      group.AllowKeys(kGroupKeys);
      ReadGroup(group);
    }
    At(path_.string(), [&] { Coordinator::CheckSweep(sweep); });
    const auto take = [&](const Entry* entry, const auto& set) {
      if (entry == nullptr) return;
      for (const std::string& text :
           Texts(entry->key == "gpus" ? entry->List() : std::span(entry, 1))) {
        At(entry->where, [&] {
          set(text);
          Coordinator::CheckSweep(sweep);
        });
      }
    };
    take(&root_.Get("schedule"), [&](auto& text) { sweep.set_schedule(text); });
    take(root_.Find("time_zone"), [&](auto& text) { sweep.set_time_zone(text); });
    take(&root_.Get("window"), [&](auto& text) { sweep.set_window_seconds(ParseDuration(text)); });
    take(root_.Find("threshold"),
         [&](auto& text) { sweep.set_threshold(ParsePercent("the threshold", text)); });
    take(root_.Find("gpus"), [&](auto& text) { sweep.add_gpus(text); });
    sweep.set_name(Printable(path_.stem().string(), 256));
    take(root_.Find("name"), [&](auto& text) { sweep.set_name(text); });
    At(path_.string(), [&] { Coordinator::CheckSweep(sweep); });
    return std::move(loaded_);
  }

 private:
  // Gives the group's own entry, or else the top level's.
  const Entry* Inherited(const Entry& group, const char* key) const {
    const Entry* own = group.Find(key);
    return own != nullptr ? own : root_.Find(key);
  }

  JobFlags Settings(const Entry& group) const {
    const auto text = [&](const char* key) {
      const Entry* entry = Inherited(group, key);
      if (entry != nullptr && entry->Text().text().empty())
        throw BadAt(entry->where, "{} is empty; give a value, or leave it out", key);
      return entry == nullptr ? "" : entry->Text().text();
    };
    const Entry* all = group.Find("all_params");
    JobFlags flags{.params = Assignments(group, "params"),
                   .all_params = all != nullptr && all->Bool(),
                   .sizes = Texts(group.ListAt("sizes")),
                   .axes = Assignments(group, "axes"),
                   .strategy = text("strategy"),
                   .budget = text("budget"),
                   .max_variants = text("max_variants"),
                   .regression_limit = text("regression_limit")};
    flags.options = Assignments(group, "set");
    return flags;
  }

  // Says where an error comes from: the first key without which it is gone or another, else the
  // kernel.
  std::string Blame(const Entry& group, const Entry& kernel, const JobFlags& arguments,
                    const std::optional<LoadedSpec>& own, const std::string& error) const {
    for (const auto& [key, clear] : kSettings) {
      const Entry* entry = Inherited(group, key);
      if (entry == nullptr) continue;
      JobFlags without = arguments;
      clear(without);
      try {
        CheckJob(MakeJobSpec(without, own), own);
      } catch (const Error& other) {
        if (other.what() == error) continue;
      }
      return entry->where + ": " + key;
    }
    return kernel.where;
  }

  void AddJob(const Entry& group, const Entry& kernel, const JobFlags& arguments,
              const std::optional<LoadedSpec>& own) {
    try {
      *loaded_.sweep.add_jobs() = CheckJob(MakeJobSpec(arguments, own), own);
    } catch (const Error& error) {
      throw BadAt(Blame(group, kernel, arguments, own, error.what()), "{}", error.what());
    }
    if (std::cmp_greater(loaded_.sweep.jobs_size(), kMaxNames))
      throw BadAt(kernel.where, "a sweep has at most {} problems", kMaxNames);
  }

  // Whether only other kernels have the type. One that none has is left to be refused.
  bool IsOthers(const std::string& kernel, const std::string& type) const {
    bool known = false;
    bool others = false;
    for (const v1::Kernel& each : built_in_.kernels()) {
      const auto types = std::ranges::find(each.options(), "type", &v1::Kernel::Option::name);
      const bool has =
          types != each.options().end() && std::ranges::count(types->values(), Lower(type)) > 0;
      if (each.name() == Lower(kernel) && has) return false;
      known = known || each.name() == Lower(kernel);
      others = others || has;
    }
    return known && others;
  }

  void AddAllOfCub(const Entry& group, const Entry& kernel, const JobFlags& common) {
    for (const v1::Problem& problem :
         At(kernel.where, [&] { return AllOfCub(Texts(group.ListAt("types"))); })) {
      JobFlags arguments = common;
      arguments.kernel = problem.kernel();
      arguments.type = problem.options().at("type");
      if (IsKnownByOp(GetFamily(problem)))
        arguments.options.push_back("op=" + problem.options().at("op"));
      AddJob(group, kernel, arguments, std::nullopt);
    }
  }

  void ReadGroup(const Entry& group) {
    JobFlags arguments = Settings(group);
    std::vector<std::string> types = Texts(group.ListAt("types"));
    if (types.empty()) types.emplace_back();
    for (const Entry& kernel : group.Get("kernels").List()) {
      arguments.kernel = Trim(kernel.String());
      arguments.type.clear();
      if (NamesAllOfCub(arguments.kernel)) {
        AddAllOfCub(group, kernel, arguments);
        continue;
      }
      if (NamesFile(arguments.kernel)) {
        arguments.kernel = path_.parent_path() / arguments.kernel;
        const auto own = At(kernel.where, [&] { return ReadOwnKernel(arguments.kernel); });
        AddJob(group, kernel, arguments, own);
        if (own) loaded_.specs.push_back(*own);
        continue;
      }
      const auto foreign = [&](const std::string& type) {
        return IsOthers(arguments.kernel, type);
      };
      const bool has_none = std::ranges::all_of(types, foreign);
      for (const std::string& type : types) {
        arguments.type = type;
        if (foreign(type) && !has_none) {
          loaded_.notes.push_back(
              fmt::format("{} has no type {}, so that pair is left out", arguments.kernel, type));
        } else {
          AddJob(group, kernel, arguments, std::nullopt);
        }
      }
    }
  }

  const std::filesystem::path path_;
  const Entry root_;
  const v1::ListKernelsResponse built_in_ = ListKernels();
  LoadedSweep loaded_;
};

}  // namespace

LoadedSweep ReadSweep(const std::string& path) { return SweepReader(path).Read(); }

}  // namespace warpsweep
