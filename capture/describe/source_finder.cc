#include "capture/describe/source_finder.h"

#include <algorithm>

#include "capture/describe/toml_text.h"
#include "capture/symbol.h"
#include "formats/file.h"
#include "os/paths.h"
#include "spec/binary/cubin.h"
#include "spec/code/code_text.h"
#include "spec/code/kernel_sites.h"

namespace warpsweep::capture {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostEntriesSearched = 50'000;
constexpr int kDeepestFolder = 5;
constexpr int kLevelsUp = 4;
constexpr size_t kMostFilesRead = 64;
constexpr int kMostFilesCompiled = 3;
constexpr int kMostIncludeFolders = 6;

fs::path Real(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path), ignored);
}

// Returns the files below a folder that `wanted` accepts, the nearest first.
std::vector<fs::path> FilesBelow(const fs::path& folder,
                                 const std::function<bool(const fs::path&)>& wanted) {
  std::vector<fs::path> found;
  std::vector<fs::path> level{folder};
  size_t seen = 0;
  for (int depth = 0; depth <= kDeepestFolder; ++depth) {
    const size_t before = found.size();
    for (const fs::path& each : std::exchange(level, {})) {
      std::error_code ignored;
      for (const fs::directory_entry& entry : fs::directory_iterator(each, ignored)) {
        if (++seen > kMostEntriesSearched) return found;
        if (entry.path().filename().string().starts_with('.')) continue;
        if (entry.is_directory(ignored) && !entry.is_symlink(ignored)) level.push_back(entry);
        if (entry.is_regular_file(ignored) && wanted(entry.path())) found.push_back(entry);
      }
    }
    std::ranges::sort(std::span(found).subspan(before));
  }
  return found;
}

bool IsCudaFile(const fs::path& path) { return path.extension() == ".cu"; }

void ReadBuilds(const fs::path& database, std::map<fs::path, fs::path>& built) {
  try {
    for (const Message& entry : Message::parse(ReadTextFile(database))) {
      const fs::path file = database.parent_path() / entry.at("directory").get<std::string>() /
                            entry.at("file").get<std::string>();
      if (IsCudaFile(file)) built.emplace(Real(file), Real(database));
    }
  } catch (const Message::exception& error) {
    throw BadInput("{} is no compilation database: {}", database.string(),
                   Printable(error.what(), 200));
  }
}

// Returns the folder that holds the header which a compiler's log misses, if one is near.
std::optional<fs::path> FolderForMissingHeader(const std::string& log, const fs::path& source) {
  constexpr std::string_view kFatal = "fatal error: ";
  const size_t end = log.find(": No such file");
  const size_t start = log.rfind(kFatal, end);
  if (end == std::string::npos || start == std::string::npos) return std::nullopt;
  const std::string name = "/" + log.substr(start + kFatal.size(), end - start - kFatal.size());
  fs::path root = source.parent_path();
  for (int up = 0; up <= kLevelsUp && root != root.root_path(); ++up, root = root.parent_path()) {
    const auto found =
        FilesBelow(root, [&](const fs::path& path) { return path.native().ends_with(name); });
    if (!found.empty()) return found[0].native().substr(0, found[0].native().size() - name.size());
    if (fs::exists(root / ".git")) break;
  }
  return std::nullopt;
}

// Returns arguments that make the compiler tell where the structs' members lie.
std::string MemberProbes(const SourceFacts& facts) {
  std::vector<std::string> arguments;
  for (const SourceFacts::Parameter& parameter : facts.parameters) {
    std::vector<std::string> members;
    for (const auto& [name, type] : parameter.members) members.push_back(name + " = 0");
    arguments.push_back(members.empty() ? "'null'" : "{ " + Join(members) + " }");
  }
  return Join(arguments);
}

// The cubin's note holds ptxas's command line.
std::string SpecificArch(const std::string& cubin, int arch) {
  for (const char* suffix : {"a", "f"}) {
    std::string target = fmt::format("sm_{}{}", arch, suffix);
    if (cubin.find("-arch " + target) != std::string::npos) return target;
  }
  return "";
}

}  // namespace

SourceFinder::SourceFinder(SourceHints hints, const fs::path& folder, Bench& bench)
    : hints_(std::move(hints)), folder_(Real(folder)), bench_(bench) {
  constexpr const char* kDatabase = "compile_commands.json";
  for (const fs::path& source : hints_.sources) {
    if (!fs::exists(source)) throw BadInput("--source {} does not exist", Quote(source.string()));
    std::ranges::transform(
        fs::is_directory(source) ? FilesBelow(source, IsCudaFile) : std::vector{source},
        std::back_inserter(named_), Real);
  }
  if (const fs::path& given = hints_.compile_commands; !given.empty()) {
    ReadBuilds(fs::is_directory(given) ? given / kDatabase : given, built_);
    return;
  }
  std::vector<fs::path> folders{Real(hints_.program).parent_path()};
  while (folders.size() <= kLevelsUp) folders.push_back(folders.back().parent_path());
  folders.insert(folders.end(), {".", "build"});
  for (const fs::path& place : folders) {
    try {
      if (std::error_code ignored; fs::exists(place / kDatabase, ignored))
        ReadBuilds(place / kDatabase, built_);
    } catch (const Error&) {
      continue;  // Nobody has said that this file is the program's.
    }
  }
}

std::vector<SourceFinder::Build> SourceFinder::Candidates(const std::string& kernel,
                                                          const std::string& cubin) {
  if (nearby_.empty()) {
    for (const fs::path& place : {Real(hints_.program).parent_path(), Real(".")})
      std::ranges::copy(FilesBelow(place, IsCudaFile), std::back_inserter(nearby_));
  }
  std::vector<fs::path> files = named_;
  std::vector<std::string> lines = SourceFilesOf(ElfFile(cubin));
  std::erase_if(lines, std::not_fn(IsCudaFile));
  std::ranges::transform(lines, std::back_inserter(files), Real);
  for (const auto& [file, database] : built_) files.push_back(file);
  files.insert(files.end(), nearby_.begin(), nearby_.end());
  // A file that does not mention the kernel may still include it.
  const size_t certain = named_.size() + lines.size();
  std::stable_partition(
      files.begin() + static_cast<ptrdiff_t>(certain), files.end(),
      [&](const fs::path& file) { return spec::Mentions(ReadBytes(file).value_or(""), kernel); });
  std::vector<Build> builds;
  for (const fs::path& file : files) {
    if (builds.size() == certain + kMostFilesRead) break;
    if (std::ranges::count(builds, file, &Build::source) > 0 || !fs::exists(file)) continue;
    Build& build = builds.emplace_back(Build{file, built_.contains(file) ? built_.at(file) : ""});
    // A plain nvcc keeps assertions, and a spec does not unless it says so.
    if (build.compile_commands.empty()) build.options.emplace_back("-UNDEBUG");
    std::ranges::copy(hints_.options, std::back_inserter(build.options));
  }
  return builds;
}

// A capture that lies within its project can move with it.
std::string SourceFinder::Spelt(const fs::path& path) const {
  const fs::path within = path.lexically_relative(folder_.parent_path());
  return within.empty() || *within.begin() == ".." ? path : ".." / within;
}

std::string SourceFinder::KeysOf(const Build& build) const {
  std::string keys = TomlLine("source", TomlString(Spelt(build.source)));
  if (!build.compile_commands.empty())
    keys += TomlLine("compile_commands", TomlString(Spelt(build.compile_commands)));
  if (!build.options.empty())
    keys += TomlLine("options", TomlList(build.options),
                     build.compile_commands.empty() ? "Guess." : "");
  if (!build.arch.empty()) keys += TomlLine("arch", TomlString(build.arch));
  return keys;
}

LoadedSpec SourceFinder::Probe(const Build& build, const std::string& kernel,
                               const std::string& args) const {
  return ParseSpec(fmt::format("{}kernel = {}\nargs = [{}]\ngrid = 1\nblock = 1\ncheck = false\n"
                               "params.warpsweep_unused = {{ values = 0, as = 'runtime' }}\n",
                               KeysOf(build), TomlString(kernel), args),
                   folder_ / "probe.toml");
}

v1::CompiledCode SourceFinder::Compile(Build& build, const std::string& kernel,
                                       const std::string& args, int arch, const fs::path& output) {
  for (int added = 0;; ++added) {
    const v1::CompiledSpec compiled = bench_.Compile(Probe(build, kernel, args), arch, output);
    if (compiled.error().empty()) return compiled.launches(0).code();
    const auto folder = FolderForMissingHeader(compiled.error(), build.source);
    if (!folder || added == kMostIncludeFolders) throw BadInput("{}", compiled.error());
    build.options.push_back("-I" + spec::ShellQuote(Spelt(*folder)));
  }
}

std::optional<Source> SourceFinder::Try(Build build, const std::string& symbol,
                                        const std::string& cubin, int arch) {
  const std::string name = Demangle(symbol).name;
  const auto read_facts = [&] {
    std::vector<SourceText> texts;
    const LoadedSpec probe = Probe(build, name, "");
    for (const fs::path& file : probe.files)
      texts.push_back({fs::proximate(file), ReadBytes(file).value_or("")});
    return ReadSourceFacts(texts, std::string(spec::PlainName(name)));
  };
  build.arch = SpecificArch(cubin, arch);
  std::optional<SourceFacts> facts = read_facts();
  // A macro may declare the kernel, or a header that is not found yet.
  if (!facts && std::ranges::count(named_, build.source) == 0 &&
      !spec::Mentions(ReadBytes(build.source).value_or(""), spec::PlainName(name)))
    return std::nullopt;
  const TempFolder output;
  v1::CompiledCode code = Compile(build, name, "", arch, output.path());
  const ElfFile ran(cubin);
  const auto is_same = [&](const v1::CompiledCode& built) {
    const std::string bytes = ReadBytes(output.path() / built.file()).value_or("");
    return HashMachineCode(ElfFile(bytes), {built.kernel()}, false) ==
           HashMachineCode(ran, {symbol}, false);
  };
  if (!std::ranges::equal(code.parameters(), ParameterSizes(ran, symbol), {},
                          &v1::ParameterLayout::bytes))
    throw BadInput("its kernel of that name has other parameters");
  Source source{.path = build.source,
                .facts = read_facts().value_or(SourceFacts()),
                .same_code = is_same(code)};
  if (!source.same_code && build.compile_commands.empty() && hints_.options.empty()) {
    Build fast = build;
    fast.options.emplace_back("--use_fast_math");
    source.same_code = is_same(Compile(fast, name, "", arch, output.path()));
    if (source.same_code) build = fast;
  }
  if (const std::string args = MemberProbes(source.facts); args.find('{') != std::string::npos) {
    // Private members and bit-fields cannot be probed, and the struct then goes by offsets.
    const v1::CompiledSpec probed = bench_.Compile(Probe(build, name, args), arch, output.path());
    if (probed.error().empty()) code = probed.launches(0).code();
  }
  source.keys = KeysOf(build);
  source.layouts = ToVector(code.parameters());
  // An option overrides the default that the source gives under #ifndef.
  const Spec probe = Probe(build, name, "").spec;
  for (const spec::MacroOption& macro : probe.options().macros) {
    const auto number = WholeLiteral(macro.value.value_or(""));
    if (number && source.facts.constants.contains(macro.head))
      source.facts.constants[macro.head] = {*number};
  }
  return source;
}

std::optional<Source> SourceFinder::Find(const std::string& symbol, const Snapshot& launch,
                                         std::string& why_not) {
  const std::string name = Demangle(symbol).name;
  why_not = "no source was found";
  if (!spec::IsPlainCode(name)) {
    why_not = "a source could not spell its name";
    return std::nullopt;
  }
  const std::string cubin = ReadBytes(folder_ / launch.cubin).value_or("");
  const std::string kernel(spec::PlainName(name));
  std::optional<Source> best;
  int compiled = 0;
  for (const Build& build : Candidates(kernel, cubin)) {
    try {
      std::optional<Source> source = Try(build, symbol, cubin, launch.arch);
      if (!source) continue;
      if (source->same_code) return source;
      if (!best) best = std::move(source);
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::kFailed) throw;
      if (!spec::Mentions(ReadBytes(build.source).value_or(""), kernel)) continue;
      if (compiled == 0)
        why_not = fmt::format("{} does not serve: {}", fs::proximate(build.source).string(),
                              OneLine(error.what(), 400));
    }
    if (++compiled == kMostFilesCompiled) break;
  }
  return best;
}

}  // namespace warpsweep::capture
