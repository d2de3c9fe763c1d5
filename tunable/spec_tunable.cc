#include <algorithm>
#include <bit>
#include <numeric>

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"
#include "search/prove/bands.h"
#include "spec/code/targets.h"
#include "spec/limits.h"
#include "spec/spec.h"
#include "tunable/tunable.h"
#include "tunable/workloads.h"

namespace warpsweep {
namespace {

// Each size needs buffers and a run of the reference of its own, so a spec gets fewer than a
// family.
constexpr size_t kAuditedSpecSizes = 12;

Spec Narrowed(const Spec& spec, const v1::JobSpec& job) {
  Spec narrowed = spec.WithRanges({job.params().begin(), job.params().end()});
  for (const v1::Axis& axis : job.axes()) {
    std::vector<Value> values;
    std::ranges::transform(axis.values(), std::back_inserter(values), FromProto);
    if (axis.name() == "elements") throw BadInput("elements is the size; give it with --sizes");
    if (!values.empty()) narrowed = narrowed.WithAxis(axis.name(), values);
  }
  // The constraints decide what is legal by the spec's own workloads.
  if (!job.sizes().empty() && narrowed.IsBoundToSizes()) {
    std::vector<Value> sizes;
    for (const uint64_t size : job.sizes()) sizes.emplace_back(static_cast<double>(size));
    narrowed = narrowed.WithAxis("elements", sizes);
  }
  return narrowed;
}

v1::Variant ParseSpecVariant(const Spec& spec, const std::string& name) {
  // Names and values can hold dots and underscores, so only the parameters' order tells them apart.
  const std::vector<Parameter>& parameters = spec.space().algorithms().front().parameters;
  const std::string text = "." + Trim(name);
  std::map<std::string, std::string> values;
  size_t at = 0;
  for (size_t p = 0; p < parameters.size(); ++p) {
    const std::string head = "." + parameters[p].name + "_";
    const size_t end = p + 1 == parameters.size()
                           ? text.size()
                           : text.find("." + parameters[p + 1].name + "_", at + head.size());
    if (text.compare(at, head.size(), head) != 0 || end == std::string::npos) {
      throw BadInput("{} is not a variant's name; write one as `warpsweep top` does, such as {}",
                     Quote(name), spec.space().ToVariant({0, Indexes(parameters.size())}).name());
    }
    values[parameters[p].name] = text.substr(at + head.size(), end - at - head.size());
    at = end;
  }
  const Spec alone = spec.WithRanges(values);
  if (alone.space().size() != 1) throw BadInput("{} names more than one variant", Quote(name));
  return alone.space().ToVariant({0, Indexes(parameters.size())});
}

void AddSpecFiles(const v1::KernelSpec& spec, v1::SearchRecord& record) {
  const auto add = [&](const std::string& name, const std::string& sha256, uint64_t size) {
    v1::SearchRecord::File& file = *record.add_files();
    file.set_name(name);
    file.set_sha256(sha256);
    file.set_size(size);
  };
  for (const auto* files : {&spec.sources(), &spec.headers(), &spec.reference_sources()}) {
    for (const v1::SpecFile& file : *files) {
      if (file.has_blob()) add(file.name(), file.blob().sha256(), file.blob().size());
      if (!file.has_blob()) add(file.name(), Sha256(file.text()), file.text().size());
    }
  }
  const auto add_data = [&](const std::string& name, const v1::SpecFill& fill) {
    if (fill.has_file()) add(name, fill.file().sha256(), fill.file().size());
    for (const v1::SpecFiles::Choice& choice : fill.files().choices())
      add(name + " " + WorkloadName(choice.axes()), choice.blob().sha256(), choice.blob().size());
  };
  if (spec.has_cubin()) add("cubin", spec.cubin().sha256(), spec.cubin().size());
  for (const v1::SpecBuffer& buffer : spec.buffers())
    add_data("buffer " + buffer.name(), buffer.fill());
  for (const v1::SpecComparison& comparison : spec.comparisons())
    add_data("expected " + comparison.buffer().text(), comparison.expected());
  for (const v1::SpecText& option : spec.options()) record.add_options(option.text());
}

class OfSpec : public Tunable {
 public:
  explicit OfSpec(Spec spec) : spec_(std::move(spec)) {
    if (!spec_.runnable()) return;
    traits_.bound_to_sizes = spec_.IsBoundToSizes();
    traits_.sharing =
        spec_.SharesCompiles() ? CompileSharing::kWholeCompile : CompileSharing::kNothing;
    host_code_ = spec_.HasHostCode();
    traits_.portable = !host_code_ && !spec_.message().has_cubin() &&
                       std::ranges::none_of(spec_.headers(), &v1::SpecFile::has_blob);
    for (const bool reference : {false, true})
      nvcc_ = nvcc_ || spec_.ChooseCompilers(reference).compilers == spec::Compilers::kOnlyNvcc;
  }

  Traits traits() const override { return traits_; }

  v1::Problem Normalize(const v1::Problem& problem) const override {
    if (!problem.source().empty() ||
        problem.options().size() > problem.options().count(kSpecOption)) {
      throw BadInput("a spec takes no --type, --offset, --set or --source; say it in the file");
    }
    v1::Problem normal = spec_.problem();
    normal.set_spec_sha256(problem.spec_sha256());  // Another client may serialise it otherwise.
    return normal;
  }

  std::vector<Workload> Workloads(const v1::JobSpec& job) const override {
    return Narrowed(spec_, job).Workloads({job.sizes().begin(), job.sizes().end()});
  }

  v1::Plan MakePlan(const v1::JobSpec& job, int arch) const override {
    if (arch != 0) spec::RequireTarget(spec_.message(), arch);
    const Spec narrowed = Narrowed(spec_, job);
    v1::Plan plan;
    *plan.mutable_problem() = job.problem();
    *plan.mutable_space() = narrowed.space().ToProto();
    v1::Algorithm& algorithm = *plan.mutable_space()->mutable_algorithms(0);
    for (int p = 0; p < algorithm.parameters_size(); ++p)
      algorithm.mutable_parameters(p)->set_real(spec_.message().parameters(p).real());
    *plan.mutable_base() = spec_.base();
    for (const std::string& axis : spec_.ShapeAxes()) plan.add_shape_axes(axis);
    plan.set_constrained(spec_.IsConstrainedByAxes());
    v1::JobSpec weighted = job;
    for (const v1::SpecAxis& axis : narrowed.message().axes()) {
      if (axis.weights().empty()) continue;
      v1::Axis& added = *weighted.add_axes();
      added.set_name(axis.name());
      *added.mutable_values() = axis.values();
      *added.mutable_weights() = axis.weights();
    }
    SetWorkloads(plan, narrowed.Workloads({job.sizes().begin(), job.sizes().end()}), weighted);
    return plan;
  }

  void Count(const v1::JobSpec& job, v1::DescribeSpaceResponse& response) const override {
    if (const auto valid = Narrowed(spec_, job).CountValid()) response.set_valid(*valid);
    if (spec_.runnable()) return;
    // Its fingerprint means nothing without the sources.
    response.mutable_plan()->mutable_problem()->clear_options();
    response.mutable_plan()->mutable_problem()->clear_spec_sha256();
  }

  std::string Refusal(const v1::RegisterRequest* worker) const override {
    if (worker == nullptr) return host_code_ ? "it must be started with --allow-host-code" : "";
    if (worker->spec_revision() < kSpecRevision)
      return "its release is too old to check users' kernels; upgrade it";
    if (host_code_ && !worker->runs_host_code()) {
      return "the spec has a launcher, which is host code; start a worker with --allow-host-code, "
             "or run `warpsweep tune` on a machine of your own";
    }
    if (nvcc_ && worker->environment().toolchain().nvcc().empty())
      return "the spec needs nvcc and a host compiler; install them there";
    return "";
  }

  TunablePtr Narrow(const v1::JobSpec& job, const v1::Gpu& gpu) const override {
    return SpecTunable(Narrowed(spec_, job).OnCard(static_cast<int>(gpu.sm_count())));
  }

  Domain MakeDomain(const v1::Plan& /*plan*/) const override { return spec_.MakeDomain(); }

  v1::Variant ParseVariant(const v1::Plan& /*plan*/, const std::string& name) const override {
    return ParseSpecVariant(spec_, name);
  }

  std::vector<uint64_t> Ladder(const v1::Plan& plan) const override {
    const std::vector<uint64_t> given = Sizes(ToVector(plan.workloads()));
    if (std::ranges::min(given) == 0 || traits_.bound_to_sizes) return {};
    const uint64_t multiple = spec_.message().size_multiple();
    std::vector<uint64_t> ladder =
        multiple == 0 ? RoundSizesBetween(given) : MultiplesBetween(given, multiple);
    std::erase_if(ladder, [&](uint64_t size) {
      try {
        return spec_.Workloads({size}).empty();
      } catch (const Error&) {
        return true;
      }
    });
    return ladder;
  }

  Audit::Setup AuditOf(const v1::Plan& plan) const override {
    Audit::Setup audit{.sizes = kAuditedSpecSizes};
    const v1::KernelSpec& message = spec_.message();
    if (message.alignment() != 0 && message.alignment() < spec::kUsualAlignment)
      audit.conditions = {kMisaligned};
    const std::vector<uint64_t> given = Sizes(ToVector(plan.workloads()));
    // Where the spec does not say, the job's own sizes are all that is known to be allowed.
    if (message.size_multiple() != 0) {
      audit.rule.set_multiple(message.size_multiple());
    } else if (std::ranges::all_of(given, std::has_single_bit<uint64_t>)) {
      audit.rule.set_powers_of_two(true);
    } else {
      audit.rule.set_multiple(
          std::reduce(given.begin(), given.end(), uint64_t{0}, std::gcd<uint64_t, uint64_t>));
    }
    return audit;
  }

  bool Allows(const v1::Variant& variant, const Workload& workload) const override {
    return spec_.Allows(variant, workload);
  }

  uint64_t Bytes(const v1::Problem& /*problem*/, const Workload& workload,
                 const std::string& phase) const override {
    uint64_t sum = 0;
    const auto& phases = spec_.message().phases();
    for (int p = 0; p < phases.size(); ++p) {
      if (phases[p].untimed() || (!phase.empty() && phase != phases[p].name())) continue;
      const uint64_t bytes = spec_.PhaseBytes(p, workload);
      if (bytes == 0) return 0;
      sum += bytes;
    }
    return sum;
  }

  std::vector<std::string> Blobs(const v1::Problem& problem) const override {
    std::vector<std::string> names{problem.spec_sha256()};
    for (const v1::SpecBlob& blob : spec_.blobs()) names.push_back(blob.sha256());
    return names;
  }

  std::vector<std::string> Notes(bool searching) const override {
    std::vector<std::string> notes = spec_.Notes();
    if (searching)
      std::ranges::transform(spec_.UnusedParameters(), std::back_inserter(notes), InertNote);
    return notes;
  }

  void AddFiles(v1::SearchRecord& record) const override { AddSpecFiles(spec_.message(), record); }

 private:
  Spec spec_;
  Traits traits_{.written_by_user = true};
  bool host_code_ = false;
  bool nvcc_ = false;
};

}  // namespace

TunablePtr SpecTunable(Spec spec) { return std::make_shared<OfSpec>(std::move(spec)); }

std::string InertNote(const std::string& parameter) {
  return fmt::format(
      "parameter {} never changes the code or the launches; check its spelling in the source, or "
      "remove it",
      parameter);
}

}  // namespace warpsweep
