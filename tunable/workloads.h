#pragma once

#include <vector>

#include "core/space/workload.h"
#include "kernels/family.h"
#include "warpsweep/v1/job.pb.h"

// A job's sizes, axes and weights. Whatever is wrong is thrown as bad input.
namespace warpsweep {

// Sorts the sizes and the axes, each value with its weight.
void NormalizeAxes(v1::JobSpec& job);

// Every combination of the sizes and the axes' values.
std::vector<Workload> FamilyWorkloads(const Family& family, const v1::JobSpec& job);

// Gives a plan of a family's problem the family's shapes. Throws if a workload lacks one of their
// axes.
void SetShapeAxes(const Family& family, v1::Plan& plan);

// Those of a recording that the job asks for.
std::vector<Workload> RecordedWorkloads(const v1::Plan& coverage, const v1::JobSpec& job);

// Gives the sizes and values, where the job has weights for those of `workloads` but names none.
void NameWeighted(const std::vector<Workload>& workloads, v1::JobSpec& job);

// Sets a plan's workloads, with the job's weights.
void SetWorkloads(v1::Plan& plan, const std::vector<Workload>& workloads, const v1::JobSpec& job);

}  // namespace warpsweep
