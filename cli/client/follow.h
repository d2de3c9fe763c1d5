#pragma once

#include <functional>

#include "cli/client/session.h"

namespace warpsweep {

// Shows a job's progress on standard error until it ends, `give_up` holds, or a stop is requested:
// a bar on a terminal, and else a line every few seconds. Returns its last state.
v1::Job Follow(Session& session, uint64_t job, const std::function<bool()>& give_up = {});

// Prints a job that has ended, and returns the exit code that goes with it.
int PrintEnded(const ClientFlags& arguments, const v1::Job& job);

// Follows a job and prints its end, and returns the exit code. The job outlasts an interruption.
int WatchToEnd(const ClientFlags& arguments, uint64_t id);

// Says which search of its job a command has shown, if --gpu has left a choice. Returns the job.
v1::Job SayWhichModel(Session& session, const JobChoiceFlags& arguments);

}  // namespace warpsweep
