#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/space/domain.h"
#include "core/space/workload.h"
#include "spec/code/compilation.h"
#include "spec/code/options.h"
#include "spec/launch_code.h"
#include "spec/program.h"
#include "warpsweep/v1/spec.pb.h"

namespace warpsweep {

// This build sends this value as RegisterRequest.spec_revision.
inline constexpr uint32_t kSpecRevision = 1;

// Describes a user's kernel and how to run it. A spec is immutable and cheap to copy, so threads
// may share it. Methods throw bad input that names the place in the user's file.
class Spec {
 public:
  // Checks all of a message, whatever it holds, and that the base can run every default workload.
  explicit Spec(v1::KernelSpec message);

  const v1::KernelSpec& message() const;

  // Returns the SHA-256 of everything that decides what a variant's time means. It leaves out
  // ranges, constraints, the axes' values and places in files, but not the base.
  std::string Fingerprint() const;

  // Returns the problem that the spec's jobs and winners are stored under. The problem names
  // Blob().
  v1::Problem problem() const;

  // Returns the serialised message(), which is the same on every machine.
  std::string Blob() const;

  // Returns a copy with other values of an axis. Of listed workloads it keeps those that have one
  // of the values, but other sizes replace theirs.
  Spec WithAxis(const std::string& name, const std::vector<Value>& values) const;

  // Returns a copy with the ranges that a user gives with --param. The base stays.
  Spec WithRanges(const std::map<std::string, std::string>& ranges) const;

  // Returns a copy in which `sm_count` has this value. The base stays. 0 changes nothing.
  Spec OnCard(int sm_count) const;

  // A run-time parameter that a constraint names is not marked as run-time here, since it bears on
  // legality. Its values still share one Identity::kernel.
  const Space& space() const;

  // Lists what the constraints allow, which can take some seconds. The domain may outlive the spec.
  Domain MakeDomain() const;

  // Counts the valid variants exactly, or returns nullopt if that would take more than some
  // seconds.
  std::optional<uint64_t> CountValid() const;

  // Returns every valid variant, or nullopt if there are more than `limit` or too many to count.
  std::optional<std::vector<v1::Variant>> ListValid(size_t limit) const;

  // Returns at most `count` valid variants from all over the space. The choice is always the same.
  std::vector<v1::Variant> Spread(size_t count) const;

  // The base is named kBase, and has every parameter's value. It need not lie in the space.
  const v1::Variant& base() const;

  // Returns the axes that make a shape: all but `elements`, guards and fixed axes.
  std::vector<std::string> ShapeAxes() const;

  // Returns whether constraints name an axis, and whether they allow a variant on a workload.
  bool IsConstrainedByAxes() const;
  bool Allows(const v1::Variant& variant, const Workload& workload) const;

  // Returns whether constraints or the code depend on `elements`, so that nothing can be said of a
  // size that was not measured.
  bool IsBoundToSizes() const;

  // Returns the values of the axes that macros and template arguments name, as text. Workloads with
  // the same key share their compiled code. It is empty if the code names no axis.
  std::string CodeKey(const Workload& workload) const;

  // Returns a copy that compiles the code for this workload. A new spec compiles for its first.
  Spec CompilingFor(const Workload& workload) const;
  const Workload& compiles_for() const { return compiles_for_; }

  // Describes a variant's one launch on compiles_for() as C++. Throws bad input that says why, if
  // the spec is more than a header can launch.
  spec::LaunchCode DescribeLaunch(const v1::Variant& variant) const;

  // Returns whether an expression of the spec reads a parameter, directly or through a scalar.
  bool ReadsParameters(const v1::SpecText& expression) const;

  // Returns the listed workloads, or every combination of the axes' values. `sizes`, if any,
  // replace the values of `elements`. Throws if the base cannot run those sizes.
  std::vector<Workload> Workloads(const std::vector<uint64_t>& sizes = {}) const;

  // Returns false if the spec describes only a space. The methods that compile or flatten then
  // throw.
  bool runnable() const;

  // Returns the bytes that a phase says its algorithm must read and write, or 0 if it does not say.
  uint64_t PhaseBytes(int phase, const Workload& workload) const;

  // Returns the parameters with several values that neither the code nor the steps mention.
  std::vector<std::string> UnusedParameters() const;

  // Returns what a user should know about how the spec's files are compiled.
  std::vector<std::string> Notes() const;

  // data_blobs returns the data files that the fills name, and blobs adds any cubin, and the
  // headers that are sent as blobs. Each blob is listed once.
  std::vector<v1::SpecBlob> data_blobs() const;
  std::vector<v1::SpecBlob> blobs() const;

  const google::protobuf::RepeatedPtrField<v1::SpecFile>& headers() const;
  const spec::BuildOptions& options() const;

  // Returns whether a step or the reference calls a launcher.
  bool HasHostCode() const;

  // Returns whether some parameter with several values changes only template arguments.
  bool SharesCompiles() const;

  spec::CompilerChoice ChooseCompilers(bool for_reference = false) const;

  // Returns the target to compile for on a GPU, such as "sm_90" or "sm_90a" for 90. Returns nullopt
  // if the spec cannot run there.
  std::optional<std::string> Target(int arch) const;

  // Both methods accept the base too. If they throw, only that variant has failed.
  spec::Compilation Compile(const v1::Variant& variant) const;
  spec::Program Flatten(const v1::Variant& variant, const Workload& workload) const;

  // Maps each macro and constant that a variant defines to its value, spelt as in code.
  std::map<std::string, std::string> Definitions(const v1::Variant& variant) const;

  // Returns whether some comparison has no expected values of its own. They are then what
  // FlattenReference's program leaves in the buffers, which runs the spec's reference or else the
  // base.
  bool NeedsReference() const;

  // Returns whether the spec has random inputs, and no expected values that hold only for their
  // seeds.
  bool CanBeReseeded() const;

  spec::Compilation CompileReference() const;
  spec::Program FlattenReference(const Workload& workload) const;

 private:
  struct Parts;

  Spec(v1::KernelSpec message, int sm_count);
  v1::KernelSpec WithStatedBase() const;

  // Returns the slots that the code of a variant with these values reads.
  std::vector<spec::Object> CodeSlots(const std::vector<Value>& values) const;

  std::shared_ptr<const Parts> parts_;
  Workload compiles_for_;
};

// Parses the blob that Spec::problem() names. Throws bad input if it is not a valid spec.
Spec SpecFromBlob(const std::string& bytes);

}  // namespace warpsweep
