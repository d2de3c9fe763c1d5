#pragma once

#include "server/fleet/worker_record.h"
#include "server/store/readers.h"
#include "spec/spec.h"
#include "tunable/tunable.h"

// These functions resolve what a job tunes. They parse a user's spec, which can take seconds, so
// the caller must hold no lock. They throw bad input for whatever is wrong with the job.
namespace warpsweep {

// Returns the spec that a blob holds. The spec's own blobs need not be here.
Spec LoadSpec(Readers& readers, const std::string& sha256);

// Throws unless every blob that the job's workers need has been uploaded.
void RequireBlobs(Readers& readers, const v1::JobSpec& job, const Tunable& tunable);

// A job that is to run needs a spec with sources. A job that is only described does not.
enum class JobUse : uint8_t { kRun, kDescribe };
TunablePtr LoadTunable(Readers& readers, const v1::JobSpec& job, JobUse use = JobUse::kRun);

// Says what a job means on a worker's GPU, or on the recording that the worker replays.
v1::Plan PlanOn(const WorkerRecord& worker, const v1::JobSpec& job, const TunablePtr& of_job);

// What one search of a job tunes, given the job's own tunable and the search's plan.
TunablePtr TunableOfSearch(const TunablePtr& of_job, const v1::JobSpec& job,
                           const v1::Environment& environment,
                           std::shared_ptr<const v1::Plan> plan);

}  // namespace warpsweep
