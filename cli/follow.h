#pragma once

#include <functional>

#include "cli/session.h"

namespace warpsweep {

// Shows a job's progress on standard error until it ends, `give_up` holds, or a stop is requested:
// a bar on a terminal, and else a line every few seconds. Returns its last state.
v1::Job Follow(Session& session, uint64_t job, const std::function<bool()>& give_up = {});

// Prints a job that has ended, and returns the exit code that goes with it.
int PrintEnded(const Arguments& arguments, const v1::Job& job);

// For a command that shows one search of its job: says which, if --gpu has left a choice.
void SayWhichModel(Session& session, const Arguments& arguments);

}  // namespace warpsweep
