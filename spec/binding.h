#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "spec/code/compilation.h"
#include "spec/program.h"

// Fits a step's arguments to the signature that the compiler has reported.
namespace warpsweep::spec {

// worker/gpu/compile/signature_probe.cuh must use the same numbers.
enum class SlotKind : uint8_t {
  kOther,  // The slot is a struct, a union or an array.
  kSigned,
  kUnsigned,
  kBool,
  kFloat,  // The float has 2, 4 or 8 bytes.
  kBrainFloat,
  kE4m3,
  kE5m2,
  kPointer,
  kTensorMap,
  kStream,
};

// Describes a parameter, or a member of a struct parameter.
struct Slot {
  SlotKind kind = SlotKind::kOther;
  uint64_t bytes = 0;
  SlotKind pointee = SlotKind::kOther;
  uint32_t pointee_bytes = 0;
  uint64_t offset = 0;  // A member starts this far into its argument.
  std::string initial;  // Holds a struct's default value. Empty means all zeros.
};

struct Signature {
  std::vector<Slot> parameters;
  std::vector<Slot> members;  // Holds one slot for each of Callee::members.
};

// Says what goes into a parameter's bytes once the buffers have addresses.
struct Patch {
  enum class Kind : uint8_t { kAddress, kTensorMap, kTensorMapAddress, kStream };

  Kind kind = Kind::kAddress;
  uint64_t at = 0;
  uint32_t buffer = 0;
  uint64_t offset = 0;
  std::shared_ptr<const TensorMap> map;
};

struct BoundParameter {
  std::string bytes;
  std::vector<Patch> patches;
};

struct Binding {
  std::vector<BoundParameter> parameters;
  std::vector<std::string> notes;  // The notes point out what is allowed, but looks like a slip.
};

// Returns a slot's element type, if it has any.
std::optional<v1::ElementType> TypeOfSlot(SlotKind kind, uint64_t bytes);

// Throws bad input, naming the argument and both types, unless every argument suits its parameter.
Binding Bind(const Launch& launch, const Callee& callee, const Signature& signature,
             const std::vector<Buffer>& buffers);

}  // namespace warpsweep::spec
