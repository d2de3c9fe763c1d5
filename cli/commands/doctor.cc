#include "capture/record/installation.h"
#include "cli/client/local_worker.h"
#include "cli/client/session.h"
#include "cli/commands/commands.h"
#include "cli/print/render.h"
#include "cli/print/table.h"
#include "core/results/result.h"
#include "core/text.h"
#include "os/process.h"
#include "os/program.h"
#include "warpsweep/v1/diagnosis.pb.h"

namespace warpsweep {
namespace {

constexpr double kDiagnosisSeconds = 600;

// Adds what `check` returns, or what it throws with the health `otherwise`.
template <typename Check>
void Add(v1::Diagnosis& diagnosis, const char* subject, v1::Health otherwise, const Check& check) {
  v1::Finding finding;
  finding.set_subject(subject);
  try {
    finding.set_detail(check());
    finding.set_health(v1::HEALTH_OK);
  } catch (const Error& error) {
    finding.set_detail(Printable(error.what(), 1024));
    finding.set_health(otherwise);
  }
  *diagnosis.add_findings() = finding;
}

std::string CheckData(const ClientFlags& arguments) {
  if (arguments.server.empty()) Coordinator::CheckDatabase(arguments.database);
  try {
    const auto jobs = Session(arguments, Coordinator::Role::kRead).Call(v1::ListJobsRequest());
    const uint64_t count = jobs.jobs().empty() ? 0 : jobs.jobs(0).id();
    return fmt::format("{}{}: {} job{}", arguments.server, arguments.database, count,
                       count == 1 ? "" : "s");
  } catch (const Error& error) {
    // Only a worker's or a compiler's token may not read.
    if (error.kind() != Error::Kind::kDenied) throw;
    return arguments.server + ": it knows this token, which is a worker's";
  }
}

int Doctor(const ClientFlags& arguments) {
  v1::Diagnosis diagnosis;
  Add(diagnosis, arguments.server.empty() ? "database" : "server", v1::HEALTH_FAILED,
      [&] { return CheckData(arguments); });
  v1::Diagnosis machine;
  Add(diagnosis, "worker", v1::HEALTH_WARNING, [&] {
    Process worker({.command = {GpuWorkerProgram(), "doctor"}});
    Say("Compiling a few variants with NVRTC...");
    if (worker.link().Receive(machine, kDiagnosisSeconds) != Link::Outcome::kReceived) {
      throw Failed("warpsweep-worker gave no answer, and {}", worker.End());
    }
    return GpuWorkerProgram();
  });
  diagnosis.MergeFrom(machine);
  Add(diagnosis, "cupti", v1::HEALTH_WARNING, capture::CheckCupti);

  std::vector<Row> rows;
  int code = kExitDone;
  for (const v1::Finding& finding : diagnosis.findings()) {
    rows.push_back({Word(finding.health()), finding.subject(), finding.detail()});
    if (finding.health() == v1::HEALTH_FAILED) code = kExitFailed;
  }
  Print(arguments.json ? JsonText(diagnosis) : Table(rows));
  return code;
}

}  // namespace

void DeclareDoctor(Commands& commands) {
  commands.Add({kServiceGroup, "doctor", "Check the GPUs, the compiler and the database",
                "warpsweep doctor"},
               Doctor);
}

}  // namespace warpsweep
