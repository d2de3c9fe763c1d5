#include "capture/describe/proposal.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "capture/describe/toml_text.h"
#include "capture/symbol.h"

namespace warpsweep::capture {
namespace {

constexpr size_t kMostCodeKnobs = 8;
constexpr size_t kMostSizesMultiplied = 8;
constexpr int64_t kLargestKnob = 65536;
constexpr int64_t kMostThreads = 1024;

// These are the costs of a formula's factors.
constexpr int kSuggested = -2;
constexpr int kUnsuggested = 2;

// With no more registers than this, an SM holds as many threads as it can.
constexpr int kFewRegisters = 32;

struct Knob {
  std::string name;
  std::string kind;
  int64_t base = 0;
  std::set<int64_t> values;
  std::string comment;
  std::string macro;  // This is its name in the source.
};

std::set<int64_t> Around(int64_t base) {
  if (base <= 4) return {1, 2, 4, 8, 16, base};
  std::set<int64_t> values{base, 2 * base, 4 * base};
  for (const int64_t divisor : {2, 4, 8}) {
    if (base % divisor == 0 && (divisor < 8 || base >= 32)) values.insert(base / divisor);
  }
  return values;
}

// Tells the constants that shape a kernel's work from those that say what the problem is.
bool SoundsTunable(const std::string& name) {
  const std::string lower = Lower(name);
  const auto has = [&](const char* part) { return lower.find(part) != std::string::npos; };
  if (std::ranges::any_of(std::array{"warp_size", "warpsize", "num_block", "numblock", "max"}, has))
    return false;
  return (lower.size() == 2 && lower.find_first_of("bwt") == 0 &&
          lower.find_last_of("mnkxy") == 1) ||
         std::ranges::any_of(
             std::array{"tile", "block", "thread", "tpb", "warps", "lanes", "items", "ipt",
                        "unroll", "vec", "per", "coarse", "chunk", "wg_size"},
             has);
}

class Proposer {
 public:
  Proposer(const std::vector<Snapshot>& launches, const SourceFacts* facts, Names& names)
      : launches_(launches),
        first_(launches.front()),
        has_source_(facts != nullptr),
        facts_(facts != nullptr ? *facts : SourceFacts()),
        names_(names) {}

  Proposal Run(const std::string& symbol, std::vector<Quantity> sizes) {
    std::string keys =
        TomlLine("kernel", TomlString(has_source_ ? KernelName(Demangle(symbol)) : symbol));
    AddConstants();
    ChooseBlock();
    const std::vector<std::string> grid = ChooseGrid(WithProducts(std::move(sizes)));
    const std::string guess = fmt::format("Guess; the program's {} {}.",
                                          launches_.size() > 1 ? "were" : "was", GridsText());
    keys += TomlLine("grid", TomlList(grid), guess);
    keys += TomlLine("block", TomlList(block_),
                     fmt::format("The program's was {}.", SidesText(first_.block)));
    if (first_.cluster != Sides{1, 1, 1})
      keys += TomlLine("cluster", fmt::format("[{}]", fmt::join(first_.cluster, ", ")));
    if (first_.cooperative) keys += TomlLine("cooperative", "true");
    keys += SharedMemoryKeys();
    keys += RegisterKeys();
    if (!constraints_.empty()) keys += TomlLine("constraints", TomlList(constraints_));
    // A spec needs a parameter, and this one can harm no kernel.
    if (knobs_.empty()) keys += Carveout();
    return {keys, Tables()};
  }

 private:
  static std::string SidesText(const Sides& sides) {
    return fmt::format("{}", fmt::join(std::span(sides).first(UsedSides(sides)), " x "));
  }

  static size_t UsedSides(const Sides& sides) { return sides[2] > 1 ? 3 : sides[1] > 1 ? 2 : 1; }

  std::string GridsText() const {
    std::vector<std::string> grids;
    for (const Snapshot& launch : launches_) grids.push_back(SidesText(launch.grid));
    return Join(grids);
  }

  template <typename Read>
  std::vector<int64_t> Each(const Read& read) const {
    std::vector<int64_t> values;
    for (const Snapshot& launch : launches_) values.push_back(read(launch));
    return values;
  }

  const std::string& Add(Knob knob) {
    if (knob.macro.empty() && knob.kind == "macro") knob.macro = knob.name;
    knob.name = names_.Take(knob.name);
    knob.values.insert(knob.base);
    return knobs_.emplace_back(std::move(knob)).name;
  }

  bool HasMacro(const std::string& name) const {
    return std::ranges::count(knobs_, name, &Knob::macro) > 0;
  }

  std::string KernelName(const Symbol& symbol) {
    std::vector<std::string> arguments = symbol.template_arguments;
    for (size_t a = 0; a < arguments.size() && knobs_.size() < kMostCodeKnobs; ++a) {
      const int64_t value = WholeLiteral(arguments[a]).value_or(0);
      if (value < 1 || value > kLargestKnob) continue;
      const auto at = [&](const std::vector<std::string>& list) {
        return a < list.size() ? list[a] : "";
      };
      const std::string given = at(facts_.template_arguments);
      const auto constant = facts_.constants.find(given);
      if (constant == facts_.constants.end() || std::ranges::count(constant->second, value) == 0) {
        const std::string declared = at(facts_.template_parameters);
        arguments[a] = Add({declared.empty() ? fmt::format("argument_{}", a + 1) : declared,
                            "template", value, Around(value), "Guess: a template argument."});
        aliases_[arguments[a]] = given;
      } else if (HasMacro(given)) {
        arguments[a] = std::ranges::find(knobs_, given, &Knob::macro)->name;
      } else {
        arguments[a] = Add({given, "macro", value, Around(value), "Guess: a template argument."});
      }
    }
    return arguments.empty() ? symbol.name : symbol.head + "<" + Join(arguments) + ">";
  }

  void AddConstants() {
    for (const auto& [name, values] : facts_.constants) {
      const auto in_block = [&, &word = name](const spec::Words& words) {
        return words.contains(word);
      };
      // Conditionals may define it several times, and then only the block can tell which holds.
      const auto value =
          values.size() == 1 ? values.begin() : std::ranges::find_first_of(values, first_.block);
      if (value == values.end() || *value < 1 || *value > kLargestKnob || HasMacro(name) ||
          knobs_.size() == kMostCodeKnobs ||
          std::ranges::count(facts_.template_parameters, name) > 0)
        continue;
      const bool is_side = std::ranges::count(first_.block, *value) > 0 &&
                           std::ranges::any_of(facts_.block, in_block) &&
                           Lower(name).find("warp") == std::string::npos;
      if (is_side || SoundsTunable(name))
        Add({name, "macro", *value, Around(*value), "Guess: the source defines it."});
    }
  }

  // Returns the knobs so far, at a lower cost if they are among `suggested`.
  std::vector<Quantity> Factors(const spec::Words& suggested) const {
    std::vector<Quantity> factors;
    for (const Knob& knob : knobs_) {
      const auto alias = aliases_.find(knob.name);
      const bool hinted = suggested.contains(knob.name) || suggested.contains(knob.macro) ||
                          (alias != aliases_.end() && suggested.contains(alias->second));
      factors.push_back({knob.name, {knob.base}, hinted ? kSuggested : kUnsuggested});
    }
    return factors;
  }

  bool BoundsRegisters() const {
    return has_source_ && first_.registers > kFewRegisters && !facts_.parameters.empty();
  }

  static std::set<int64_t> UsualSides(size_t side, size_t sides) {
    if (sides == 1) return {32, 64, 128, 256, 512, 1024};
    if (side == 0) return {8, 16, 32, 64, 128, 256};
    return {1, 2, 4, 8, 16, 32};
  }

  void ChooseBlock() {
    const size_t sides = UsedSides(first_.block);
    const auto differs = [&](const Snapshot& launch) { return launch.block != first_.block; };
    const bool varies = std::ranges::any_of(launches_, differs);
    const std::vector<Quantity> of_code = Factors({});
    for (size_t s = 0; s < (varies ? 3 : sides); ++s) {
      const int64_t side = first_.block.at(s);
      std::vector<Quantity> factors = Factors(facts_.block.at(s));
      factors.resize(of_code.size());
      for (Quantity& factor : factors)
        factor.cost += s > 0 && block_factors_.at(s - 1).contains(factor.text) ? 1 : 0;
      const std::optional<Formula> formula = FitBlockSide(side, factors);
      if (varies || (side == 1 && sides > 1 && !(formula && formula->cost < 0))) {
        block_.push_back(
            ByLaunch(Each([&](const Snapshot& launch) { return launch.block.at(s); })));
      } else if (formula && formula->cost <= kUnsuggested + 1) {
        block_.push_back(formula->text);
        block_factors_.at(s).insert(formula->factors.begin(), formula->factors.end());
      } else {
        // Launch bounds are compiled in, and so is a block that they depend on.
        block_.push_back(
            Add({fmt::format("block_{}", "xyz"[s]), BoundsRegisters() ? "template" : "runtime",
                 side, UsualSides(s, sides), "Guess: the kernel may suit other blocks."}));
        block_factors_.at(s).insert(block_.back());
      }
    }
    std::vector<std::string> parts = block_;
    for (std::string& part : parts)
      part = spec::IsIdentifier(part) || parts.size() == 1 ? part : fmt::format("({})", part);
    threads_ = Join(parts, " * ");
    if (!varies) {
      const int64_t least = std::min<int64_t>(32, Threads(first_));
      constraints_.push_back(fmt::format("{} <= {} <= {}", least, threads_, kMostThreads));
    }
  }

  static int64_t Threads(const Snapshot& launch) {
    return int64_t{launch.block[0]} * launch.block[1] * launch.block[2];
  }

  static std::vector<Quantity> WithProducts(std::vector<Quantity> sizes) {
    const auto arguments =
        std::min<size_t>(std::ranges::count(sizes, 0, &Quantity::cost), kMostSizesMultiplied);
    std::ranges::stable_sort(sizes, {}, &Quantity::cost);
    for (size_t a = 0; a < arguments; ++a) {
      for (size_t b = a; b < arguments; ++b) {
        Quantity product{sizes[a].text + " * " + sizes[b].text, sizes[a].values, 2};
        bool overflows = false;
        for (size_t l = 0; l < product.values.size(); ++l)
          overflows |=
              __builtin_mul_overflow(sizes[a].values[l], sizes[b].values[l], &product.values[l]);
        if (!overflows) sizes.push_back(std::move(product));
      }
    }
    return sizes;
  }

  std::string GridSide(size_t s, std::vector<Quantity> sizes, std::string& used_size) const {
    const std::vector<int64_t> sides =
        Each([&](const Snapshot& launch) { return launch.grid.at(s); });
    const bool single = std::ranges::max(sides) == 1;
    if (single && facts_.grid.at(s).empty()) return "1";
    std::vector<Quantity> factors = Factors(facts_.grid.at(s));
    // Without a hint, the block's own side is the likeliest divisor.
    for (Quantity& factor : factors) {
      if (block_factors_.at(s).contains(factor.text)) factor.cost = std::min(factor.cost, 1) - 1;
    }
    for (Quantity& size : sizes)
      size.cost +=
          (facts_.grid.at(s).contains(size.text) ? -1 : 0) + (size.text == used_size ? 1 : 0);
    const std::optional<Formula> formula = FitGridSide(sides, sizes, factors);
    // Almost any formula gives 1, so only what the source suggests is believed.
    if (single && !(formula && formula->cost < 0)) return "1";
    if (formula) {
      used_size = formula->size;
      return formula->text;
    }
    if (s >= block_.size() || block_factors_.at(s).empty()) return ByLaunch(sides);
    const auto threads = [&](const Snapshot& launch) {
      return int64_t{launch.grid.at(s)} * launch.block.at(s);
    };
    return fmt::format("ceil_div({}, {})", ByLaunch(Each(threads)), block_[s]);
  }

  std::vector<std::string> ChooseGrid(const std::vector<Quantity>& sizes) {
    size_t sides = 1;
    for (const Snapshot& launch : launches_) sides = std::max(sides, UsedSides(launch.grid));
    while (sides < 3 && !facts_.grid.at(sides).empty()) ++sides;
    std::vector<std::string> grid;
    std::string used_size;
    for (size_t s = 0; s < sides; ++s) grid.push_back(GridSide(s, sizes, used_size));
    if (sides == 1 && (facts_.reads_grid_size || !has_source_)) {
      const std::string name =
          Add({"blocks_per_sm",
               "runtime",
               0,
               {1, 2, 4, 8, 16, 32},
               "Guess: the kernel may stride over any grid. 0 keeps the formula."});
      grid[0] = fmt::format("sm_count * {0} if {0} else {1}", name, grid[0]);
    }
    return grid;
  }

  std::string Carveout() {
    return TomlLine(
        "carveout",
        TomlString(Add({"carveout",
                        "runtime",
                        first_.carveout,
                        {-1, 50, 100},
                        "The percentage of an SM's memory that is shared. -1 leaves it open."})));
  }

  std::string SharedMemoryKeys() {
    const std::vector<int64_t> bytes =
        Each([](const Snapshot& launch) { return launch.shared_bytes; });
    std::string keys;
    if (std::ranges::max(bytes) > 0) {
      constexpr int64_t kMostBytesEach = 64;
      const int64_t each = first_.shared_bytes / Threads(first_);
      const bool by_thread = each <= kMostBytesEach && bytes == Each([&](const Snapshot& launch) {
                                                         return each * Threads(launch);
                                                       });
      keys = TomlLine(
          "shared",
          TomlString(by_thread ? fmt::format("{} * ({})", each, threads_) : ByLaunch(bytes)),
          fmt::format("Guess; the program's was {} bytes.", first_.shared_bytes));
    }
    if (!keys.empty() || first_.static_shared_bytes > 0 || first_.carveout >= 0) keys += Carveout();
    return keys;
  }

  std::string RegisterKeys() {
    if (!BoundsRegisters()) return "";
    const std::string blocks =
        Add({"min_blocks",
             "template",
             0,
             {1, 2, 4, 8},
             "So many blocks must fit on an SM. 0 keeps the source's bounds."});
    constraints_.push_back(fmt::format("{} * ({}) <= {}", blocks, threads_, 2 * kMostThreads));
    std::string keys = TomlLine(
        "launch_bounds", TomlList({fmt::format("{} if {} else 0", threads_, blocks), blocks}));
    if (first_.registers <= 2 * kFewRegisters) return keys;
    const std::string cap = Add({"registers",
                                 "template",
                                 0,
                                 {64, 96, 128},
                                 fmt::format("It took {}. 0 sets no limit.", first_.registers)});
    constraints_.push_back(fmt::format("not ({} and {})", blocks, cap));
    return keys + TomlLine("max_registers", TomlString(cap));
  }

  std::string Tables() const {
    std::string params =
        "\n# The check of the outputs throws out the values that the kernel does not "
        "allow.\n[params]\n";
    std::string base = "\n# The program has these values.\n[base]\n";
    for (const Knob& knob : knobs_) {
      const std::string values = fmt::format("[{}]", fmt::join(knob.values, ", "));
      std::string entry = values;
      if (knob.kind != "macro")
        entry = fmt::format("{{ values = {}, as = \"{}\" }}", values, knob.kind);
      if (knob.kind == "macro" && knob.macro != knob.name)
        entry = fmt::format("{{ values = {}, macro = \"{}\" }}", values, knob.macro);
      params += TomlLine(knob.name, entry, knob.comment);
      base += TomlLine(knob.name, std::to_string(knob.base));
    }
    return params + base;
  }

  const std::vector<Snapshot>& launches_;
  const Snapshot& first_;
  const bool has_source_;
  const SourceFacts facts_;
  Names& names_;
  std::vector<Knob> knobs_;
  // Maps a template argument's knob to the name that the launch gives for it.
  std::map<std::string, std::string> aliases_;
  std::vector<std::string> block_;
  std::array<spec::Words, 3> block_factors_;
  std::string threads_;
  std::vector<std::string> constraints_;
};

}  // namespace

Proposal Propose(const std::string& symbol, const std::vector<Snapshot>& launches,
                 const SourceFacts* facts, std::vector<Quantity> sizes, Names& names) {
  return Proposer(launches, facts, names).Run(symbol, std::move(sizes));
}

}  // namespace warpsweep::capture
