#pragma once

#include <absl/synchronization/mutex.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/space/domain.h"
#include "core/space/shapes.h"

namespace warpsweep {

namespace declared {
struct Declaration;
struct Options;
}  // namespace declared

struct OptionInfo {
  std::string name;
  std::vector<std::string> values;  // The first value is the default.
};

struct ParameterInfo {
  std::string name;
  std::string range;  // This range is searched by default.
  int min = 0;        // A user may widen the range as far as `min` and `max`.
  int max = 0;
  std::string description;
  bool runtime = false;
  // An optional parameter is searched only on request. A variant without it behaves as with 0,
  // which is CUB's own choice.
  bool optional = false;
};

struct AlgorithmInfo {
  std::string name;
  std::vector<ParameterInfo> parameters;
  // `cuda` is the compilers' release, such as 1304 for 13.4. Null means everywhere.
  bool (*runs_on)(int arch, int cuda) = nullptr;
  std::string needs;  // Says in words what `runs_on` requires.
};

// Describes a workload axis other than the size.
struct AxisInfo {
  std::string name;
  std::string values;  // These values are used by default.
  double min = 0;
  double max = 0;
  bool whole = false;
  std::string description;
  std::vector<std::string> words;  // If there are any, the axis takes these in place of numbers.
  bool shape = false;              // Set if callers know the value, so each has its own winners.
  std::vector<Value> edges;        // The small checks take these values in turn.

  // Throws bad input unless the axis can have the value.
  void Check(const Value& value) const;
};

// Says when the winners of one of an answer's shapes serve a call.
struct ShapeCase {
  size_t shape;
  std::string condition;
};

// Holds the C++ with which an exported header finds the shape of a call.
struct ShapeCode {
  const char* parameters;  // `run` takes these before its environment.
  const char* arguments;   // `run` passes these to `choose`.
  const char* inputs;      // `choose` takes them as these, which the conditions may use.
  // Returns a case for each shape. Of the cases that hold, the first that has a winner is taken.
  std::vector<ShapeCase> (*cases)(const std::vector<Shape>& shapes);
};

// Says how CCCL's own file of tunings knows a family.
struct CcclName {
  std::string section;  // This is empty if the file has no place for the family.
  std::string mark;     // This word of a key tells the family from another of its section.
  std::string words;    // Its keys may hold these words. Other types go by their own names.
};

// Says for which other types of its size CUB uses the tuning of a signed integer.
enum class Twins : uint8_t { kNone, kIntegers, kAll };

struct FamilyInfo {
  std::string name;
  std::string description;
  std::vector<OptionInfo>
      options;  // The first must be `type`. If `offset` is missing, it is added.
  std::vector<AxisInfo> axes;
  // Describes a CUB fault that shows only on large inputs. If set, bands end at the largest checked
  // size.
  std::string hazard;
  std::vector<uint64_t> sizes = {1 << 16, 1 << 20, 1 << 24, 1 << 28};
  uint64_t wide_size = 0;         // If set, this size is added for 8-byte offsets.
  uint64_t largest = UINT64_MAX;  // The reference can check so many items.
  // nvcc spends as long on so many variants as on the headers, which sizes their batches.
  size_t kernels_together = 10;
  std::vector<std::string> conditions;    // Audits try these beside a warm cache and misalignment.
  const ShapeCode* shape_code = nullptr;  // Set if an axis is a shape.
  bool unsigned_offsets = false;
  bool takes_source = false;  // Set if a user may bring an item type and an operator.
  Twins twins = Twins::kNone;
  CcclName cccl;
  // While the family's source has the hash `now`, it gives the same machine code as an earlier
  // source did. The hash `then` stands for both, so that stored winners stay fresh.
  struct {
    std::string now;
    std::string then;
  } same_code;

  // The remaining fields are taken from the declaration of the default problem.
  std::vector<AlgorithmInfo> algorithms;
  bool quick = false;  // Set if NVRTC builds the variants. Otherwise they need nvcc.
};

// Holds a variant's effective policy: what its nominal values come to for one problem.
struct Policy {
  std::string text;             // Describes the policy to people.
  std::string selector;         // This C++ type gives the policy to CUB, as a user's program would.
  std::string search_selector;  // Works like `selector`, but reads `settings` at run time.
  std::vector<uint32_t> settings;
  std::string shape;  // Sums up what decides the launches, apart from the machine code.
  uint64_t tile = 0;  // A block takes so many items at a time. It is 0 if the policy does not say.
};

// Holds a program to compile. It needs no file but CUDA's and CCCL's headers.
struct Source {
  std::string name;
  std::string text;
  std::map<std::string, std::string> headers;  // The key is the name in the #include.
  std::vector<std::string> options;            // These are the compiler's options.
  bool by_nvcc = false;
  // If set, nvcc builds a shared library, and a unit's symbol is the code of its entry function.
  bool library = false;
  bool draft = false;    // Asks NVRTC for a quick build with few optimisations.
  bool by_user = false;  // Set if some of the code came with a job.
};

// A survey defines an int array of this name. For each parameter of each algorithm, it has the
// value in CUB's default, or kUnknownValue where no value stands for that.
inline constexpr const char* kSurveySymbol = "warpsweep_defaults";
inline constexpr int kUnknownValue = -1000;

// Lists NVRTC name expressions.
using Symbols = std::vector<std::string>;

// Holds the C++ fragments with which a user's program solves a problem through CUB's public API.
struct CubApi {
  std::vector<std::string> includes;
  std::string template_head;  // Lists the selector's template parameters, if it has any.
  std::string template_arguments;
  std::string policy_type;
  std::string default_selector;
  std::string preamble;    // Declares `offset`, and whatever PolicyCode needs.
  std::string parameters;  // Lists the call's parameters before the number of items.
  std::string extra_parameters;
  std::string requirements;  // These are the arguments of cuda::execution::require.
  // The call may use `items`, the count in the offset type, and `tuned`, the environment.
  std::string call;
  std::string generics;  // Lists the template parameters of `run`, each followed by a comma.
  // Set if CUB's host code asks the selector without saying which architecture it is for. A policy
  // that depended on the architecture would then be launched wrongly.
  bool blind_on_host = false;
};

// This is the host-only part of a kernel family, all of which follows from its declaration. Threads
// may share a family. Its methods take problems that have been through Normalize.
class Family {
 public:
  using Declare = declared::Declaration (*)(const declared::Options&);

  // The family's files are in kernels/FOLDER.
  Family(std::string folder, FamilyInfo info, Declare declare);
  ~Family();

  const FamilyInfo& info() const { return info_; }
  const std::string& folder() const { return folder_; }

  // Fills in default options, and throws bad input for an unknown option or value. Case and spacing
  // do not matter. With a source, the type and the operator are "custom", and `bytes` is needed.
  v1::Problem Normalize(const v1::Problem& problem) const;

  // The result lives as long as the family. Its aliases include those of the options.
  const declared::Declaration& Of(const v1::Problem& problem) const;

  // Returns whether the last band, which ends at `largest`, also holds for all larger sizes.
  bool GoesOnBeyond(uint64_t largest) const;

  // Returns the names of the axes that make a shape.
  std::vector<std::string> ShapeAxes() const;

  // Returns the algorithms, with the default ranges that suit the problem.
  std::vector<AlgorithmInfo> Algorithms(const v1::Problem& problem) const;

  // The domain refers to this family, and takes legality and identity from Resolve.
  Domain MakeDomain(const v1::Problem& problem, Space space) const;

  // Returns the sizes to tune for, which are the family's defaults if `asked` is empty. Throws bad
  // input for sizes that cannot run.
  std::vector<uint64_t> Sizes(const v1::Problem& problem, const std::vector<uint64_t>& asked) const;

  // Returns small workloads that are hard to get right, from the edges of the axes.
  std::vector<Workload> SmallWorkloads() const;

  // Returns the policy of a variant or of the base, or nullopt if CUB cannot compile the variant.
  std::optional<Policy> Resolve(const v1::Problem& problem, const v1::Variant& variant) const;

  // Returns the bytes that any algorithm must read and write.
  uint64_t Bytes(const v1::Problem& problem, const Workload& workload) const;

  // These return the sources of KernelSymbols and of SupportSymbols.
  Source SourceOf(const v1::Problem& problem) const;
  Source SupportSourceOf(const v1::Problem& problem) const;

  // Returns a source that defines kSurveySymbol for an architecture.
  Source SurveyOf(const v1::Problem& problem, int arch) const;

  // Returns the symbols that the harness needs for each selector.
  Symbols KernelSymbols(const v1::Problem& problem, const std::string& selector) const;
  // Returns the symbols that the harness needs once for the problem: its reference, and the kernels
  // that are not tuned.
  Symbols SupportSymbols(const v1::Problem& problem, int arch) const;

  CubApi Api(const v1::Problem& problem) const;

  // Returns statements that turn `policy`, CUB's default for `cc`, into a legal variant's policy.
  std::vector<std::string> PolicyCode(const v1::Problem& problem, const v1::Variant& variant) const;

 private:
  const std::string folder_;
  FamilyInfo info_;
  const Declare declare_;
  mutable absl::Mutex mutex_;
  // The key is the problem's name.
  mutable std::map<std::string, std::unique_ptr<const declared::Declaration>> declarations_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace warpsweep
