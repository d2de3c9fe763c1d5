#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/domain.h"

namespace warpsweep {

struct OptionInfo {
  std::string name;
  std::vector<std::string> values;  // The first is the default.
};

struct ParameterInfo {
  std::string name;
  std::string range;  // The default.
  int min = 0;        // What a user may widen it to.
  int max = 0;
  std::string description;
  bool runtime = false;
};

struct AlgorithmInfo {
  std::string name;
  std::vector<ParameterInfo> parameters;
  bool (*runs_on)(int arch) = nullptr;  // Null: on every architecture.
  std::string needs;                    // The same in words.
};

struct FamilyInfo {
  std::string name;
  std::string description;
  std::string source;  // The path of its device source, which NVRTC compiles.
  std::vector<OptionInfo> options;
  std::vector<AlgorithmInfo> algorithms;
};

// A variant's effective policy: what its nominal values come to for one problem.
struct Policy {
  std::string text;             // For people.
  std::string selector;         // The C++ type that gives it to CUB, as a user's program would.
  std::string search_selector;  // The same, but it reads `settings` at run time.
  std::vector<uint32_t> settings;
  std::string shape;  // What decides its launches, apart from the machine code.
};

// The host-only part of a kernel family. Families are immutable. Their methods take problems that
// have been through Normalize.
class Family {
 public:
  explicit Family(FamilyInfo info) : info_(std::move(info)) {}
  virtual ~Family() = default;

  const FamilyInfo& info() const { return info_; }

  // Fills in default options, and refuses unknown ones. Case and spacing do not matter.
  v1::Problem Normalize(const v1::Problem& problem) const;

  Domain MakeDomain(const v1::Problem& problem, Space space) const;

  // The sizes to tune for: the family's own if `asked` is empty. Refuses sizes that cannot run.
  virtual std::vector<uint64_t> Sizes(const v1::Problem& problem,
                                      const std::vector<uint64_t>& asked) const = 0;

  // Takes the base too. Nothing if CUB cannot compile the variant.
  virtual std::optional<Policy> Resolve(const v1::Problem& problem,
                                        const v1::Variant& variant) const = 0;

  // NVRTC name expressions for all that the family's harness needs of one selector.
  virtual std::vector<std::string> Symbols(const v1::Problem& problem,
                                           const std::string& selector) const = 0;

 private:
  FamilyInfo info_;
};

}  // namespace warpsweep
