// warpsweep-worker holds all the code that needs CUDA. It starts itself again as compilers and
// runners.

#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "os/log.h"
#include "os/program.h"
#include "proto/channel.h"
#include "worker/gpu/compile/compiler.h"
#include "worker/gpu/diagnosis.h"
#include "worker/gpu/farm/compile_worker.h"
#include "worker/gpu/run/runner.h"
#include "worker/gpu/spec/check.h"
#include "worker/gpu/spec/cubins.h"
#include "worker/gpu/spec/replays.h"
#include "worker/gpu/supervisor.h"

namespace warpsweep {
namespace {

// Answers the parent's one request.
template <typename Request, typename Answer>
void ServeOnce(const CompilePool::Options& options, Answer (*work)(CompilePool&, const Request&)) {
  Link parent = Link::ToParent();
  Request request;
  if (parent.Receive(request) != Link::Outcome::kReceived) return;
  Answer answer;
  {
    // The pool is destroyed first, since the parent may end this process as soon as it has the
    // answer.
    CompilePool pool(options);
    answer = work(pool, request);
  }
  parent.Send(answer);
}

int Main(int argc, char** argv) {
  SilenceGrpc();
  CLI::App app("warpsweep's GPU worker. `warpsweep worker` and `warpsweep tune` start it.");
  std::string server;
  GpuTerms terms;
  std::string cache = CacheFolder();
  int compilers = CompilePool::kAsManyAsFit;
  bool embedded = false;
  app.add_option("--server", server, "The coordinator's address");
  app.add_option("--device", terms.devices, "A GPU's CUDA index; default: all")
      ->check(CLI::Range(0, 255));
  app.add_option("--compilers", compilers, "Compiler processes")->check(CLI::Range(1, 1024));
  app.add_option("--cache", cache, "The compile cache's folder");
  uint64_t cache_mebibytes = 4096;
  app.add_option("--cache-size", cache_mebibytes);
  CredentialFiles files;
  app.add_option("--token-file", files.token);
  app.add_option("--tls-ca", files.ca);
  app.add_option("--tls-cert", files.cert);
  app.add_option("--tls-key", files.key);
  std::string log_format;
  app.add_option("--log-format", log_format);
  bool unconfined = false;
  app.add_flag("--allow-unconfined", unconfined);
  bool allow_host_code = false;
  app.add_flag("--allow-host-code", allow_host_code);
  app.add_flag("--allow-shared-gpu", terms.allow_shared);
  bool compile_only = false;
  app.add_flag("--compile-only", compile_only);
  app.add_flag("--embedded", embedded)->group("");
  std::string blobs;
  app.add_option("--blobs", blobs)->group("");

  // These talk to their parent, and are hidden from users.
  std::vector<std::string> paths;
  int device = -1;
  CLI::App& compiler = *app.add_subcommand("compiler")->group("");
  compiler.add_option("paths", paths)->expected(5)->required();
  CLI::App& runner = *app.add_subcommand("runner")->group("");
  runner.add_option("device", device);
  std::string profiled;
  runner.add_option("--profiled", profiled);
  HostCodeRights rights;
  runner.add_flag("--host-code", rights.allowed);
  runner.add_option("--confine", rights.folder);
  runner.add_option("--libraries", rights.libraries);
  const CLI::App& check = *app.add_subcommand("check")->group("");
  const CLI::App& cubins = *app.add_subcommand("cubins")->group("");
  const CLI::App& replays = *app.add_subcommand("replays")->group("");
  const CLI::App& doctor = *app.add_subcommand("doctor")->group("");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw BadInput("{}", error.what());
  }
  // Slurm signals every process of a job, and only the supervisor knows how to stop.
  if (compiler || runner) std::signal(SIGTERM, SIG_IGN);
  // An embedded worker and the commands that only compile handle only their own user's code.
  const CompilePool::Options pool{
      .program = ProgramPath(),
      .cache = cache,
      .compilers = compilers,
      .allow_unconfined = embedded || check || cubins || replays || unconfined,
      .cache_bytes = cache_mebibytes << 20,
      .blobs = blobs};
  if (compiler) {
    ServeCompiles({paths[0], paths[1], paths[2], paths[3]}, paths[4]);
  } else if (runner && !profiled.empty()) {
    RunProfiled(device, profiled);
  } else if (runner) {
    ServeRuns(device, rights);
  } else if (check) {
    ServeOnce(pool, CheckSpec);
  } else if (cubins) {
    ServeOnce(pool, WriteCubins);
  } else if (replays) {
    ServeReplays(pool);
  } else if (doctor) {
    Link::ToParent().Send(Diagnose());
  } else if (server.empty()) {
    throw BadInput("--server is required");
  } else if (compile_only) {
    SetLogFormat(log_format);
    CompileForFleet(server, ReadCredentials(files), pool);
  } else {
    // The link's watcher ends this process if `warpsweep tune` is killed.
    const Link parent = embedded ? Link::ToParent() : Link();
    if (embedded) spdlog::set_level(spdlog::level::warn);
    SetLogFormat(log_format);
    HostCode host_code = HostCode::kRefused;
    if (allow_host_code) host_code = unconfined ? HostCode::kUnconfined : HostCode::kConfined;
    terms.one_model = embedded;  // Its one job must run on the model that `tune` announces.
    terms.in_fleet = !embedded;
    Supervise(server, ReadCredentials(files), terms, pool,
              embedded ? HostCode::kUnconfined : host_code);
  }
  return 0;
}

}  // namespace
}  // namespace warpsweep

int main(int argc, char** argv) { return warpsweep::RunProgram(warpsweep::Main, argc, argv); }
