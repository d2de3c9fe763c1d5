#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/space/value.h"
#include "core/space/workload.h"
#include "spec/expression/expression.h"
#include "warpsweep/v1/spec.pb.h"

namespace warpsweep::spec {

// Says what a name's value can depend on. The values combine as bits.
enum Dependence : uint8_t { kOnCompileTime = 1, kOnRunTime = 2, kOnWorkload = 4 };
inline constexpr uint8_t kOnParameters = kOnCompileTime | kOnRunTime;
inline constexpr uint8_t kOnAnything = kOnParameters | kOnWorkload;

// This H100 SXM's count stands in for the card's own until there is a card.
inline constexpr int kNominalSmCount = 132;

// Checks the names that a spec's expressions may use, and gives each a slot: the parameters, then
// the axes, then `sm_count`, then the scalars. The message must outlive the scope. Methods throw
// bad input.
class Scope {
 public:
  explicit Scope(const v1::KernelSpec& message, int sm_count = kNominalSmCount);

  // Returns whether an expression compiled so far reads the built-in `sm_count`.
  bool reads_sm_count() const { return reads_sm_count_; }

  // Returns whether the user has declared the name.
  bool Declares(const std::string& name) const;

  const std::vector<std::string>& names() const { return names_; }

  // Throws if the expression depends on more than is `allowed`, and calls it `what` in the error.
  // `locals` get the slots after the scope's own.
  Expression Compile(const v1::SpecText& text, uint8_t allowed = kOnAnything,
                     std::string_view what = {}, const std::vector<std::string>& locals = {}) const;

  // Returns the slots that an expression reads, directly or through scalars, in rising order.
  std::vector<uint32_t> Needs(const Expression& expression) const;
  uint8_t DependenceOf(const Expression& expression) const;

  // Computes the scalars among `needs` from the other slots.
  void Derive(std::span<const uint32_t> needs, std::span<Object> slots, Budget& budget) const;

  // Refuses a value that could not stand in generated code.
  Object ToObject(size_t parameter, const Value& value) const;

  // Returns slots with only the parameters set.
  std::vector<Object> Bind(const std::vector<Value>& values) const;

  // Returns all slots. Throws if the workload lacks an axis, has an unknown axis, or changes a
  // fixed axis.
  std::vector<Object> Bind(const std::vector<Value>& values, const Workload& workload,
                           Budget& budget) const;

  // Sets the axes' slots, and throws as Bind does. An audit's conditions are ignored.
  void BindAxes(const Workload& workload, std::span<Object> slots) const;

  // Returns whether a slot is an axis's, and whether it is that of the built-in `sm_count`.
  bool IsAxis(size_t slot) const {
    return std::cmp_greater_equal(slot, message_.parameters_size()) && slot < first_scalar_;
  }
  bool IsSmCount(size_t slot) const { return has_sm_count_ && slot == first_scalar_; }

  // Returns a scalar's expression, or null for the slot of a parameter or an axis.
  const Expression* ScalarAt(size_t slot) const {
    return slot < first_scalar_ ? nullptr : &scalars_[slot - first_scalar_];
  }

  // Returns the listed workloads, or else every combination of the axes' values. `sizes`, if any,
  // replace the values of `elements`.
  std::vector<Workload> Workloads(const std::vector<uint64_t>& sizes) const;

 private:
  using SlotSet = std::bitset<3 * kMaxItems + 1>;

  SlotSet Closure(const Expression& expression) const;
  void Declare(std::string_view where, const std::string& name, uint8_t dependence);
  void Derive(size_t slot, std::span<Object> slots, Budget& budget) const;

  const v1::KernelSpec& message_;
  size_t first_scalar_;
  std::vector<std::string> names_;
  std::vector<uint8_t> dependences_;
  std::vector<Expression> scalars_;
  std::vector<v1::ElementType> types_;  // Holds the type of each scalar.
  bool has_sm_count_ = false;           // Set if the first scalar is the built-in `sm_count`.
  mutable bool reads_sm_count_ = false;
  std::vector<SlotSet> closures_;  // Holds the slots that each scalar needs.
};

// Refuses a name that expressions could not spell.
void CheckName(std::string_view where, std::string_view name);

}  // namespace warpsweep::spec
