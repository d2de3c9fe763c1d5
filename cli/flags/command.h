#pragma once

#include <concepts>
#include <functional>
#include <map>
#include <memory>
#include <set>

#include "cli/flags/groups.h"

namespace CLI {
class App;
}

namespace warpsweep {

// Declares the flags of one command. The variables that it is given must outlive the parsing.
class Command {
 public:
  explicit Command(CLI::App& app) : app_(app) {}

  Command& Flag(const char* name, bool& to, const char* help);
  Command& Option(const char* name, const char* value, std::string& to, const char* help,
                  bool required = false);
  Command& Repeated(const char* name, const char* value, std::vector<std::string>& to,
                    const char* help);
  Command& Positionals(const char* name, std::vector<std::string>& to, const char* help);

  // These declare flags that several commands have.
  Command& Database(bool& json, std::string& database);
  Command& Client(ClientFlags& to);
  Command& Problem(
      ProblemFlags& to, bool required = true,
      const char* kernels = "One that `warpsweep kernels` lists, or your own spec or T1 file");
  Command& Workloads(JobFlags& to);
  Command& Ranges(JobFlags& to);
  Command& Search(JobFlags& to, bool& fresh);
  Command& Compilers(WorkerFlags& to);
  Command& Gpus(WorkerFlags& to);
  Command& Replay(std::string& to);
  Command& Base(std::string& to);
  Command& RecordingNames(RecordingFlags& to);
  Command& Job(std::string& to);
  Command& Model(std::string& to);
  Command& Origin(std::string& to);
  Command& Logs(std::string& to);

 private:
  CLI::App& app_;
};

// Fills in what the flags leave open from the environment.
void ApplyEnvironment(ClientFlags& flags);
std::string DefaultDatabase();

// What a command's help begins and ends with.
struct Heading {
  const char* group;
  const char* name;
  const char* description;
  const char* example = nullptr;
};

// What may follow each command, such as "sweep add": its subcommands and flags.
struct Outline {
  std::map<std::string, std::vector<std::string>> words;
  std::set<std::string> switches;  // These flags take no value.
};

// The program's commands, or the subcommands of one. Copies share the same commands.
class Commands {
 public:
  Commands();

  // `declare` binds the flags to an `Options`, which `run` then gets, to return the exit code.
  // Options that derive from ClientFlags get those flags too.
  template <typename Options, typename Declare>
  void Add(const Heading& heading, int (*run)(const Options&), const Declare& declare) {
    constexpr bool kClient = std::derived_from<Options, ClientFlags>;
    const auto options = std::make_shared<Options>();
    Command command = Open(heading, [options, run] {
      if constexpr (kClient) ApplyEnvironment(*options);
      return run(*options);
    });
    if constexpr (kClient) command.Client(*options);
    declare(command, *options);
  }

  template <typename Options>
  void Add(const Heading& heading, int (*run)(const Options&)) {
    Add(heading, run, [](Command& /*command*/, Options& /*options*/) {});
  }

  // Adds a command that only has subcommands.
  Commands AddParent(const Heading& heading);

  Outline MakeOutline() const;

  // Runs the command that the words name, or prints the help, and returns the exit code.
  int Run(int argc, char** argv);

 private:
  struct Root;

  Command Open(const Heading& heading, std::function<int()> run);

  std::shared_ptr<Root> root_;
  CLI::App* app_;
};

}  // namespace warpsweep
