// warpsweep: the client, the coordinator and the replay worker. It needs no CUDA.

#include "cli/arguments.h"
#include "os/program.h"
#include "proto/channel.h"

int main(int argc, char** argv) {
  const auto body = [](int count, char** words) {
    warpsweep::SilenceGrpc();
    const auto arguments = warpsweep::ParseArguments(count, words);
    return arguments ? arguments->command(*arguments) : warpsweep::kExitDone;
  };
  return warpsweep::RunProgram(body, argc, argv);
}
