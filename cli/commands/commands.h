#pragma once

#include "cli/flags/command.h"

// Each function adds the commands of the file of its name. A command prints its results on standard
// output, and its progress on standard error.
namespace warpsweep {

// These are the groups that the help lists commands under.
inline constexpr const char* kJobsGroup = "Jobs";
inline constexpr const char* kResultsGroup = "Results";
inline constexpr const char* kServiceGroup = "Service";
inline constexpr const char* kSubcommands = "Commands";

void DeclareTune(Commands& commands);
void DeclareCapture(Commands& commands);
void DeclareCheck(Commands& commands);
void DeclareCompile(Commands& commands);
void DeclareBest(Commands& commands);
void DeclareJobs(Commands& commands);
void DeclarePins(Commands& commands);
void DeclareExport(Commands& commands);
void DeclareImport(Commands& commands);
void DeclareCatalogue(Commands& commands);
void DeclareServe(Commands& commands);
void DeclareAdmin(Commands& commands);
void DeclareSweep(Commands& commands);
void DeclareDoctor(Commands& commands);
void DeclareCompletion(Commands& commands);

}  // namespace warpsweep
