#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/space/domain.h"
#include "spec/scope.h"

namespace warpsweep::spec {

// Holds a spec's constraints. A constraint that cannot be evaluated at a point, say for a division
// by zero, does not hold there, so their order never matters. Where constraints name axes, a point
// is allowed if they hold on one of the spec's workloads. The scope must outlive this object.
class Constraints {
 public:
  // Holds the values to try for each parameter.
  using Choices = std::vector<std::vector<Object>>;

  Constraints(const v1::KernelSpec& message, const Scope& scope);

  // Returns whether some constraint depends on the parameter.
  bool Names(size_t parameter) const;

  // `slots` are the scope's, with the parameters set.
  bool Hold(std::span<Object> slots) const;

  // Returns whether some constraint names an axis, or the axis in this slot.
  bool NameAxes() const { return !on_workloads_.empty(); }
  bool NameAxis(uint32_t slot) const;

  // Returns the label of a constraint that rules the point out on this workload, if one does.
  std::optional<std::string> Objection(std::vector<Object> slots, const Workload& workload) const;

  // Counts the allowed combinations, or returns nullopt if that would take more than some seconds.
  std::optional<uint64_t> Count(const Choices& choices) const;

  // Returns the indexes of an allowed combination, and prefers earlier values. If there is none,
  // throws bad input that blames a constraint and ends in `way_out`. With `everywhere`, the
  // combination must be allowed on every workload.
  std::vector<uint32_t> First(const Choices& choices, std::string_view way_out,
                              bool everywhere = false) const;

  // Lists the allowed combinations, group by group, within some seconds and megabytes. This object
  // and `choices` must outlive the guide.
  Domain::Guide MakeGuide(const Choices& choices) const;

 private:
  struct Rule {
    Expression expression;
    std::vector<uint32_t> needs;
    std::vector<uint32_t> parameters;
    bool joint = false;  // The rule stands for all of `on_workloads_` together.
  };
  struct Group;
  class Walk;

  std::vector<Group> Plan(const Choices& choices) const;

  const Scope& scope_;
  std::vector<Rule> rules_;
  std::vector<Rule> on_workloads_;
  std::vector<Workload> workloads_;  // It is empty unless `on_workloads_` has rules.
};

}  // namespace warpsweep::spec
