#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "capture/describe/bench.h"
#include "capture/describe/source_facts.h"
#include "capture/snapshot.h"

namespace warpsweep::capture {

// Says where to look for kernels' sources.
struct SourceHints {
  std::vector<std::filesystem::path> sources;  // These are files, or folders to search.
  std::filesystem::path compile_commands;
  std::vector<std::string> options;
  std::filesystem::path program;
};

// Holds a source that compiles to a kernel with the captured one's parameters.
struct Source {
  std::filesystem::path path;
  std::string keys;  // These lines of a spec name the file and its options.
  SourceFacts facts;
  std::vector<v1::ParameterLayout> layouts;
  bool same_code = false;  // It builds the very machine code that the program ran.
};

// Finds the source and the flags of captured kernels. Not thread-safe.
class SourceFinder {
 public:
  // Specs will lie in `folder`, the capture's. `bench` must outlive the finder.
  SourceFinder(SourceHints hints, const std::filesystem::path& folder, Bench& bench);

  // If there is none, `why_not` says so, or gives a compiler's error.
  std::optional<Source> Find(const std::string& symbol, const Snapshot& launch,
                             std::string& why_not);

 private:
  struct Build {
    std::filesystem::path source;
    std::filesystem::path compile_commands;
    std::vector<std::string> options;
    std::string arch;
  };

  std::vector<Build> Candidates(const std::string& kernel, const std::string& cubin);
  std::string Spelt(const std::filesystem::path& path) const;
  std::string KeysOf(const Build& build) const;
  LoadedSpec Probe(const Build& build, const std::string& kernel, const std::string& args) const;
  // Returns nullopt if the build does not define the kernel. Throws if it does, but is of no use.
  std::optional<Source> Try(Build build, const std::string& symbol, const std::string& cubin,
                            int arch);
  // Returns the kernel's code, after adding any include folders that the build lacks.
  v1::CompiledCode Compile(Build& build, const std::string& kernel, const std::string& args,
                           int arch, const std::filesystem::path& output);

  const SourceHints hints_;
  const std::filesystem::path folder_;
  Bench& bench_;
  // Maps each CUDA file of the program's builds to its compile_commands.json.
  std::map<std::filesystem::path, std::filesystem::path> built_;
  std::vector<std::filesystem::path> named_;
  std::vector<std::filesystem::path> nearby_;
};

}  // namespace warpsweep::capture
