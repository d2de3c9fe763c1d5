#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "spec/code/code.h"
#include "spec/constraints.h"
#include "spec/pipeline.h"
#include "spec/spec.h"

namespace warpsweep {
namespace spec {

// Holds a pipeline, and the code of its kernels.
struct PipelineCode {
  PipelineCode(const v1::KernelSpec& message, const Scope& scope, const Buffers& buffers,
               const BuildOptions& options, bool reference)
      : pipeline(message, scope, buffers),
        code(message, scope, options, AddPhases(message, reference), reference) {}

  const std::vector<WrittenCallee>& AddPhases(const v1::KernelSpec& message, bool reference) {
    if (reference) {
      pipeline.AddPhase("reference", true, message.reference());
    } else {
      for (const v1::SpecPhase& phase : message.phases()) {
        pipeline.AddPhase(phase.name(), !phase.untimed(), phase.steps());
      }
    }
    return pipeline.callees();
  }

  Pipeline pipeline;
  Code code;
};

}  // namespace spec

// Holds a spec's message in compiled form, which its copies share. Only Spec's own files use it.
struct Spec::Parts {
  Parts(v1::KernelSpec given, int sms);

  std::vector<spec::Object> ToObjects(size_t parameter, const std::vector<Value>& values) const;
  void ChooseBase();
  std::vector<Value> ValuesOf(const v1::Variant& variant) const;
  const spec::PipelineCode& Choose(bool for_reference) const;
  spec::Program Flatten(const spec::PipelineCode& unit, const std::vector<Value>& values,
                        const Workload& workload, spec::Budget& budget) const;
  uint64_t PhaseBytes(int phase, const Workload& workload, spec::Budget& budget) const;
  void CheckWorkloads(const std::vector<Workload>& workloads) const;
  std::optional<Identity> Identify(const Space& within, const Point& point) const;

  const v1::KernelSpec message;
  const int sm_count;
  const spec::Scope scope;
  const spec::Constraints constraints;
  const Space space;
  const spec::Buffers buffers;
  spec::Constraints::Choices choices;  // Holds the space's values.
  std::vector<Value> base_values;
  v1::Variant base;
  std::map<int, spec::Expression> bytes;  // The key is the phase's index.
  spec::BuildOptions options;
  std::optional<spec::PipelineCode> tuned;
  std::optional<spec::PipelineCode> reference;
  std::set<uint32_t> code_axes;  // Lists the slots of the axes that either unit's code names.
};

}  // namespace warpsweep
