#include "cli/arguments.h"

#include <CLI/CLI.hpp>

#include "cli/commands.h"
#include "core/error.h"
#include "core/text.h"
#include "os/log.h"
#include "os/paths.h"
#include "proto/channel.h"

namespace warpsweep {
namespace {

// One subcommand being declared.
class Command {
 public:
  Command(CLI::App& app, Arguments& arguments, const char* group, const char* name,
          int (*run)(const Arguments&), const char* description, const char* example)
      : a_(arguments), app_(*app.add_subcommand(name, description)) {
    app_.group(group)->footer(std::string("Example:\n  warpsweep ") + example);
    app_.callback([&arguments, run] { arguments.command = run; });
    Flag("--json", a_.json, "Print JSON");
    CLI::Option* database =
        app_.add_option("--db", a_.database,
                        "The database; default: $WARPSWEEP_DB, or warpsweep.db in "
                        "~/.local/share/warpsweep");
    database->type_name("FILE");
    if (run == Serve) return;
    app_.add_option("--server", a_.server,
                    "A coordinator, as [tls://]HOST:PORT; default: $WARPSWEEP_SERVER")
        ->type_name("ADDRESS")
        ->excludes(database);
    const auto file = [&](const char* flag, const char* variable, std::string& to,
                          const char* help) {
      app_.add_option(flag, to, help)->type_name("FILE")->envname(variable)->group("With --server");
    };
    file("--token-file", "WARPSWEEP_TOKEN_FILE", a_.credentials.token,
         "Your token; default: $WARPSWEEP_TOKEN");
    file("--tls-ca", "WARPSWEEP_TLS_CA", a_.credentials.ca,
         "Use TLS, and trust this in place of the system's authorities");
    file("--tls-cert", "WARPSWEEP_TLS_CERT", a_.credentials.cert,
         "Your certificate, if it wants one");
    file("--tls-key", "WARPSWEEP_TLS_KEY", a_.credentials.key, "That certificate's key");
  }

  Command& Flag(const char* name, bool& to, const char* help) {
    app_.add_flag(name, to, help);
    return *this;
  }

  Command& Option(const char* name, const char* value, std::string& to, const char* help,
                  bool required = false) {
    app_.add_option(name, to, help)->type_name(value)->required(required);
    return *this;
  }

  Command& Repeated(const char* name, const char* value, std::vector<std::string>& to,
                    const char* help) {
    app_.add_option(name, to, help)->type_name(value)->allow_extra_args(false);
    return *this;
  }

  Command& Job() { return Option("job", "JOB", a_.job, "The job's number", true); }

  Command& Problem(bool required = true) {
    Option("kernel", "KERNEL", a_.kernel,
           "One that `warpsweep kernels` lists, or your own spec or T1 file", required);
    Option("--type", "TYPE", a_.type,
           "The item type, such as i32, u8 or bf16; see `warpsweep kernels`");
    Option("--offset", "BYTES", a_.offset, "The size of offsets: 4 (default) or 8");
    Option("--source", "FILE", a_.source,
           "Your own Item and Op for reduce or scan; needs --set bytes=N");
    return Repeated("--set", "NAME=VALUE", a_.options, "An option of the kernel, such as op=min");
  }

  Command& Ranges() {
    Repeated("--param", "NAME=RANGE", a_.params,
             "Replaces a parameter's range: ipt=7:24:1, tpb=128,256 or algorithm=lookback");
    Flag("--all-params", a_.all_params, "Search the optional parameters too");
    return Workloads();
  }

  Command& Workloads() {
    Repeated("--sizes", "LIST", a_.sizes, "Element counts; default: 2^16,2^20,2^24,2^28");
    Repeated("--axis", "NAME=LIST", a_.axes, "Values of another axis: entropy=1,0.544 or k=100");
    return Repeated("--weights", "[NAME=]LIST", a_.weights,
                    "One weight for each size, or for each value of an axis");
  }

  Command& Positionals(const char* name, std::vector<std::string>& to, const char* help) {
    app_.add_option(name, to, help)->type_name("");
    return *this;
  }

  Command& Logs() {
    return Option("--log-format", "FORMAT", a_.log_format, "text (default) or json");
  }

  Command& Origin() {
    return Option("--origin", "WORD", a_.origin,
                  "Only measured, replayed, imported or shipped figures");
  }

  Command& Search() {
    Ranges();
    Option("--budget", "TIME", a_.budget, "Time for the job; default: 60s, or none if exhaustive");
    Option("--max-variants", "N", a_.max_variants, "Try at most this many variants");
    Option("--strategy", "NAME", a_.strategy, "auto (default), exhaustive or random");
    Option("--seed", "N", a_.seed, "Seeds the search; default: the job's number");
    Option("--regression-limit", "PERCENT", a_.regression_limit,
           "What a winner may lose on any workload; default: 2%");
    Option("--min-samples", "N", a_.min_samples,
           "Screen with at least this many samples; default: 1");
    Flag("--no-warm-start", a_.no_warm_start, "Do not learn from earlier results");
    return Flag("--fresh", a_.fresh, "Start again, even if this job was interrupted");
  }

  Command& RecordingNames() {
    Option("--base", "VARIANT", a_.base, "The recording's base; default: its own or its first row");
    Option("--gpu", "MODEL", a_.gpu, "The recording's card, if it names none");
    return Option("--arch", "ARCH", a_.arch, "That card's architecture, such as sm_90");
  }

  Command& Worker() {
    Option("--replay", "FILE", a_.recording, "Answer from a recording, with no GPU");
    RecordingNames();
    Repeated("--device", "INDEX", a_.devices, "A GPU to use, by CUDA index; default: all");
    Option("--compilers", "N", a_.compilers, "Compiler processes; default: one for each core");
    Option("--cache-size", "MIB", a_.cache_size, "What the compile cache is cut to; default: 4096");
    return Option("--cache", "FOLDER", a_.cache, "The compile cache; default: ~/.cache/warpsweep");
  }

 private:
  Arguments& a_;
  CLI::App& app_;
};

void DeclareJobs(CLI::App& app, Arguments& a) {
  constexpr const char* kGroup = "Jobs";
  Command(app, a, kGroup, "tune", Tune, "Find the fastest variant on this machine's GPUs",
          "tune scan --type i32 --budget 60s")
      .Problem(false)
      .Search()
      .Worker();
  Command(app, a, kGroup, "submit", Submit, "Give a coordinator a job",
          "submit reduce --type f32 --arch sm_90 --server localhost:7421")
      .Problem()
      .Search()
      .Option("--arch", "ARCH", a.arch, "Search each GPU model of sm_90, say, or of all")
      .Option("--priority", "N", a.priority, "Higher goes first; default: 0")
      .Option("--idempotency-key", "KEY", a.idempotency_key, "Submitting a key again adds no job")
      .Flag("--watch", a.watch, "Follow the job to its end");
  Command(app, a, kGroup, "verify", Verify, "Measure the winners, or named variants, again",
          "verify scan --type i32")
      .Problem()
      .Positionals("variant", a.variants,
                   "Names such as ipt_16.tpb_256.ipv_2; default: the winners")
      .Workloads()
      .Option("--regression-limit", "PERCENT", a.regression_limit,
              "What a variant that holds may lose on any workload; default: 2%")
      .Worker();
  Command(app, a, kGroup, "jobs", Jobs, "List jobs, newest first", "jobs --limit 5")
      .Option("--limit", "N", a.limit, "How many; default: 50");
  Command(app, a, kGroup, "watch", Watch, "Follow a job, and print its result", "watch 3").Job();
  Command(app, a, kGroup, "cancel", Cancel, "Stop a job; running it again resumes it", "cancel 3")
      .Job();
}

void DeclareResults(CLI::App& app, Arguments& a) {
  constexpr const char* kGroup = "Results";
  Command(app, a, kGroup, "best", Best, "Print the published winner",
          "best scan --type i32 --arch sm_90 --size 2^28")
      .Problem()
      .Option("--arch", "ARCH", a.arch, "An architecture, such as sm_90")
      .Option("--gpu", "MODEL", a.gpu, "A GPU model, such as H100")
      .Option("--size", "N", a.size, "Answer for this many elements, from the size bands")
      .Origin();
  Command(app, a, kGroup, "top", Top, "List a job's screened variants, best first",
          "top 3 --failed")
      .Job()
      .Option("--limit", "N", a.limit, "How many; default: 20")
      .Option("--gpu", "MODEL", a.gpu, "Which of the job's GPU models")
      .Flag("--failed", a.failed, "List the failed variants, with their reasons and logs");
  Command(app, a, kGroup, "export", Export,
          "Write winners as code or data, or a job's measurements",
          "export scan reduce --type i32,f32 --format cub -o tuned.cuh")
      .Positionals("kernel", a.kernels, "Names or spec files; default: all that have winners")
      .Option("--format", "FORMAT", a.format,
              "Of winners: cub, header, wisdom, cccl-json, csv or winners. Of a job: record, "
              "recording, csv, t4 or kernel-tuner",
              true)
      .Repeated("--type", "LIST", a.types, "Item types; default: all")
      .Option("--offset", "BYTES", a.offset, "The size of offsets; default: both")
      .Repeated("--set", "NAME=LIST", a.options, "Values of another option; default: all")
      .Repeated("--arch", "LIST", a.archs, "Architectures, such as sm_90; default: all")
      .Option("--gpu", "MODEL", a.gpu, "A GPU model; default: each architecture's reference")
      .Origin()
      .Flag("--include-imported", a.include_imported, "Let imported winners into a header")
      .Option("--namespace", "NAME", a.name_space, "Of a cub header; default: warpsweep_tuned")
      .Option("--job", "JOB", a.job, "Write this job's measurements in place of winners")
      .Option("--size", "N", a.size, "The workload of t4 and kernel-tuner; default: the largest")
      .Option("-o,--output", "FILE", a.output, "Gzip if it ends in .gz; default: standard output");
  Command(app, a, kGroup, "import", Import,
          "Store winners, or a recording, Kernel Tuner cache or T4 file",
          "import convolution-A100.json.gz")
      .Option("file", "FILE", a.recording, "Plain or gzip", true)
      .Option("--kernel", "NAME", a.kernel, "The name to store another tool's kernel under")
      .RecordingNames();
  Command(app, a, kGroup, "space", ShowSpace, "Count the variants of a kernel, a spec or a T1 file",
          "space reduce --type f32 --param ipt=8:16:2")
      .Problem()
      .Ranges()
      .Option("--arch", "ARCH", a.arch, "Include the algorithms of this architecture");
  Command(app, a, kGroup, "kernels", Kernels, "List the built-in kernels", "kernels");
}

void DeclareService(CLI::App& app, Arguments& a) {
  constexpr const char* kGroup = "Service";
  a.listen = fmt::format("127.0.0.1:{}", kDefaultPort);
  Command(app, a, kGroup, "serve", Serve, "Run a coordinator", "serve --db fleet.db")
      .Option("--listen", "ADDRESS", a.listen, "HOST:PORT, where 0 is any; default: 127.0.0.1:7421")
      .Option("--http", "ADDRESS", a.http, "HOST:PORT for Prometheus's /metrics")
      .Option("--tls-cert", "FILE", a.credentials.cert, "Use TLS, with this certificate")
      .Option("--tls-key", "FILE", a.credentials.key, "That certificate's key")
      .Option("--tls-client-ca", "FILE", a.credentials.ca, "Callers need a certificate from this")
      .Flag("--tokens", a.tokens, "Callers need a token; see `warpsweep token`")
      .Flag("--insecure", a.insecure,
            "Allow an address beyond loopback without TLS and access control")
      .Logs()
      .Option("--worker-timeout", "TIME", a.worker_timeout,
              "A silent worker loses its leases after this; default: 10s")
      .Option("--keep-samples", "TIME", a.keep_samples,
              "How long ended jobs keep all their samples, or forever; default: 90d")
      .Repeated("--reference-gpu", "MODEL", a.reference_gpus,
                "The model that answers for its architecture; default: the most measured");
  Command(app, a, kGroup, "worker", Work, "Lend this machine's GPUs to a coordinator",
          "worker --server localhost:7421")
      .Worker()
      .Flag("--allow-unconfined", a.allow_unconfined, "Compile users' code even without Landlock")
      .Logs();
  Command(app, a, kGroup, "backup", Backup, "Copy the database, while jobs go on",
          "backup fleet-copy.db")
      .Option("file", "FILE", a.output, "To restore it, serve it with --db", true);
  CLI::App& token = *app.add_subcommand("token", "Add, list or revoke tokens")
                         ->group(kGroup)
                         ->require_subcommand(1);
  Command(token, a, "Commands", "add", AddToken, "Print a new token, once",
          "token add ci --role submitter > ci.token")
      .Option("name", "NAME", a.name, "Whose it is", true)
      .Option("--role", "ROLE", a.role, "reader, submitter, worker or admin", true);
  Command(token, a, "Commands", "list", ListTokens, "List tokens, without their secrets",
          "token list");
  Command(token, a, "Commands", "revoke", RevokeToken, "End a token at once", "token revoke ci")
      .Option("name", "NAME", a.name, "As it was added", true);
  Command(app, a, kGroup, "workers", ShowWorkers, "List a coordinator's workers", "workers");
  Command(app, a, kGroup, "doctor", Doctor, "Check the GPUs, the compiler and the database",
          "doctor");
}

}  // namespace

std::optional<Arguments> ParseArguments(int argc, char** argv) {
  CLI::App app("Finds the fastest configuration of a GPU kernel, and proves it.", "warpsweep");
  app.set_version_flag("--version", "warpsweep " WARPSWEEP_VERSION);
  app.require_subcommand(0, 1)->footer("`warpsweep COMMAND --help` lists a command's options.");
  Arguments arguments;
  DeclareJobs(app, arguments);
  DeclareResults(app, arguments);
  DeclareService(app, arguments);

  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  const std::string first = argc > 1 ? argv[1] : "";
  if (!first.starts_with('-') && std::ranges::count(names, first) == 0) {
    throw BadInput("{}; {}", argc > 1 ? "unknown command " + Quote(first) : "a command is needed",
                   Suggest(first, names));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (first.starts_with('-')) throw BadInput("the command comes first; see `warpsweep --help`");
    throw BadInput("{}; see `warpsweep {} --help`", error.what(), first);
  }
  if (arguments.command == nullptr) throw BadInput("a command is needed; see `warpsweep --help`");

  if (arguments.database.empty() && arguments.server.empty()) {
    if (arguments.command != Serve) arguments.server = GetEnv("WARPSWEEP_SERVER");
    if (arguments.server.empty()) {
      arguments.database = GetEnv("WARPSWEEP_DB");
      if (arguments.database.empty()) arguments.database = DataFolder() / "warpsweep.db";
    }
  }
  const CredentialFiles& files = arguments.credentials;
  const std::string& server = arguments.server;
  if (!server.empty() && !server.starts_with(kTlsScheme) && !server.starts_with("unix:") &&
      !(files.ca.empty() && files.cert.empty())) {
    arguments.server.insert(0, kTlsScheme);
  }
  SetLogFormat(arguments.log_format);
  return arguments;
}

}  // namespace warpsweep
