// warpsweep: the client, the coordinator and the replay worker. It needs no CUDA.

#include "cli/commands/commands.h"
#include "os/log.h"
#include "os/program.h"
#include "proto/channel.h"

namespace warpsweep {
namespace {

int Main(int argc, char** argv) {
  SilenceGrpc();
  SetLogFormat("text");
  Commands commands;
  for (const auto declare :
       {DeclareTune, DeclareCapture, DeclareCheck, DeclareCompile, DeclareBest, DeclareJobs,
        DeclarePins, DeclareExport, DeclareImport, DeclareCatalogue, DeclareServe, DeclareAdmin,
        DeclareSweep, DeclareDoctor, DeclareCompletion})
    declare(commands);
  return commands.Run(argc, argv);
}

}  // namespace
}  // namespace warpsweep

int main(int argc, char** argv) { return warpsweep::RunProgram(warpsweep::Main, argc, argv); }
