#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/space/domain.h"
#include "core/space/workload.h"
#include "search/prove/audit.h"
#include "warpsweep/v1/client_service.pb.h"

namespace warpsweep {

class Spec;
class Tunable;
using TunablePtr = std::shared_ptr<const Tunable>;

// Says what the variants of one lease share of their compiles. With the whole compile, several
// variants take little more than one does.
enum class CompileSharing : uint8_t { kNothing, kHeaders, kWholeCompile };

// What a job tunes: one of CUB's families, a user's kernel, or a recording. It is resolved once,
// when the job is loaded. It is immutable, so threads may share it. Whatever is wrong with a job is
// thrown as bad input. Every JobSpec but that of Normalize's caller has been through NormalizeJob.
class Tunable {
 public:
  // How a search must treat it.
  struct Traits {
    // A user wrote the code. Its parameters may do nothing, it may fail on sizes that nobody asked
    // for, and the search must find out which compiler to use.
    bool written_by_user = false;
    CompileSharing sharing = CompileSharing::kHeaders;
    bool bound_to_sizes = false;   // Nothing can be said of a size that was not measured.
    bool needs_recording = false;  // Only a worker that replays its recording can run it.
    std::string hazard;            // A known cause of wrong outputs, if there is one.
    // If this is not 0, nvcc builds every variant, and this many should share a compile.
    size_t kernels_together = 0;
    bool portable = false;  // Its variants are plain cubins, which compile-only workers can build.
    bool surveys = false;   // A worker can say which values the base has on its GPU.
  };

  virtual ~Tunable() = default;

  virtual Traits traits() const = 0;

  // Fills in the problem's defaults, and spells it as it is stored.
  virtual v1::Problem Normalize(const v1::Problem& problem) const = 0;

  // Spells an axis's name as its workloads do.
  virtual std::string AxisName(const std::string& given) const { return given; }

  virtual std::vector<Workload> Workloads(const v1::JobSpec& job) const = 0;

  // Says what the job means on an architecture, such as 90. With 0, it is any architecture.
  virtual v1::Plan MakePlan(const v1::JobSpec& job, int arch) const = 0;

  // Does the same for a worker, whose compilers have this CUDA release, such as 1304 for 13.4.
  virtual v1::Plan MakePlanWith(const v1::JobSpec& job, int arch, int /*cuda*/) const {
    return MakePlan(job, arch);
  }

  // Adds the counts of variants, and any notes, to a response that has the plan.
  virtual void Count(const v1::JobSpec& job, v1::DescribeSpaceResponse& response) const = 0;

  // Says why a worker cannot run it, or gives an empty text. With no worker, it says what a worker
  // would have to be started with.
  virtual std::string Refusal(const v1::RegisterRequest* worker) const = 0;

  // Gives the same with a job's ranges and axes, on one card. The methods below are meant for that.
  virtual TunablePtr Narrow(const v1::JobSpec& job, const v1::Gpu& gpu) const = 0;

  // This can take some seconds.
  virtual Domain MakeDomain(const v1::Plan& plan) const = 0;

  // Finds a legal variant by its name. Its values need not lie in the ranges.
  virtual v1::Variant ParseVariant(const v1::Plan& plan, const std::string& name) const = 0;

  // Adds the optional parameters that a variant of an earlier search lacks.
  virtual v1::Variant Complete(v1::Variant variant) const { return variant; }

  // Lists changes to the default's own values that a search should try first.
  virtual std::vector<google::protobuf::Struct> Hunches(const v1::Plan& /*plan*/) const {
    return {};
  }

  // What a variant's values come to, for people. It is empty if the values say it all.
  virtual std::string PolicyText(const v1::Problem& /*problem*/,
                                 const v1::Variant& /*variant*/) const {
    return "";
  }

  // The sizes on which bands are placed, the plan's own included. It is empty if only those can
  // run.
  virtual std::vector<uint64_t> Ladder(const v1::Plan& plan) const = 0;

  // Says on which sizes and under which conditions winners are audited. It leaves the time and the
  // seed to the caller.
  virtual Audit::Setup AuditOf(const v1::Plan& /*plan*/) const { return {}; }

  // Whether a variant that is legal on some of a plan's workloads is legal on this one.
  virtual bool Allows(const v1::Variant& /*variant*/, const Workload& /*workload*/) const {
    return true;
  }

  // What the algorithm must read and write in one phase, or in all if the name is empty. It gives 0
  // or throws if that is not known.
  virtual uint64_t Bytes(const v1::Problem& problem, const Workload& workload,
                         const std::string& phase) const = 0;

  // The SHA-256s of the blobs that a worker needs.
  virtual std::vector<std::string> Blobs(const v1::Problem& /*problem*/) const { return {}; }

  // What the user should know before any variant has run. `searching` is false for verifying.
  virtual std::vector<std::string> Notes(bool /*searching*/) const { return {}; }

  // Adds its files and compiler options to a record.
  virtual void AddFiles(v1::SearchRecord& /*record*/) const {}
};

// For a problem that comes without a spec. Unless it names a family, only a recording can run it,
// and the result refuses to plan.
TunablePtr BuiltInTunable(const v1::Problem& problem);

TunablePtr SpecTunable(Spec spec);

// Replays what `coverage` lists. `recorded` is what the job would tune on a real GPU.
TunablePtr RecordedTunable(std::shared_ptr<const v1::Plan> coverage, TunablePtr recorded);

// The note for a parameter that changes nothing.
std::string InertNote(const std::string& parameter);

}  // namespace warpsweep
