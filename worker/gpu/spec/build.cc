#include "worker/gpu/spec/build.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "core/hash.h"
#include "core/results/result.h"
#include "core/text.h"
#include "worker/checked_device.h"
#include "worker/gpu/spec/signatures.h"

namespace warpsweep {
namespace {

using spec::Compilers;

constexpr auto kStopCheck = std::chrono::milliseconds(20);

const char* CompilerName(bool by_nvcc) { return by_nvcc ? kNvcc : kNvrtc; }

// Returns whether a compiler ran to its end and refused the variant, which the other compiler might
// not do.
bool WasRefused(const Program& program) {
  return program.failure && program.failure->status() == v1::VARIANT_STATUS_COMPILE_FAILED &&
         !program.failure->log().empty();
}

void Merge(const std::vector<std::string>& more, std::vector<std::string>& texts) {
  for (const std::string& text : more) {
    if (std::ranges::count(texts, text) == 0) texts.push_back(text);
  }
}

}  // namespace

std::set<std::string> SkippedBy(const Spec& spec, const v1::Variant& variant,
                                const std::vector<Workload>& workloads) {
  std::set<std::string> names;
  for (const Workload& workload : workloads) {
    if (!spec.Allows(variant, workload)) names.insert(WorkloadName(workload));
  }
  return names;
}

v1::Failure NowhereLegal() {
  return MakeFailure(v1::VARIANT_STATUS_LAUNCH_FAILED,
                     "the constraints rule it out on every workload");
}

SpecBuilder::SpecBuilder(CompilePool& pool, const Spec& spec, int arch,
                         const std::filesystem::path& blobs)
    : pool_(pool), spec_(spec), requests_(spec, arch, blobs, pool.trees()) {}

std::shared_future<Compiled> SpecBuilder::StartAnchor(bool reference, bool by_nvcc) {
  const absl::MutexLock lock(&mutex_);
  Anchor& anchor = anchors_[{reference, by_nvcc}];
  if (anchor.compiled.valid()) return anchor.compiled;
  return anchor.compiled = std::async(std::launch::async, [=, this] {
           return Compile({reference ? spec_.CompileReference() : spec_.Compile(spec_.base())},
                          by_nvcc, Order(), ending_.get_token())
               .front();
         });
}

Compiled SpecBuilder::AwaitAnchor(bool reference, bool by_nvcc, const std::stop_token& stop) {
  const std::shared_future<Compiled> future = StartAnchor(reference, by_nvcc);
  while (future.wait_for(kStopCheck) != std::future_status::ready) ThrowIfStopped(stop);
  // After a crash or a trimmed cache, the next lease tries afresh.
  absl::Cleanup forget = [&] {
    const absl::MutexLock lock(&mutex_);
    anchors_.erase({reference, by_nvcc});
  };
  Compiled compiled = future.get();
  if (compiled.failure && !compiled.settled) throw BaseFailed(*compiled.failure);
  if (!compiled.failure && !std::filesystem::exists(compiled.kernel.binary_path())) {
    std::move(forget).Invoke();
    return AwaitAnchor(reference, by_nvcc, stop);
  }
  std::move(forget).Cancel();
  return compiled;
}

// Returns whether nvcc is the first compiler to try.
bool SpecBuilder::FirstTries(bool reference, bool wants_nvcc) const {
  const spec::CompilerChoice allowed = spec_.ChooseCompilers(reference);
  if (allowed.compilers == Compilers::kOnlyNvcc && !pool_.has_nvcc()) {
    throw Failed("this worker has no nvcc with a host compiler, and the spec needs one{}",
                 allowed.reason.empty() ? "" : ", since " + allowed.reason);
  }
  return pool_.has_nvcc() && allowed.compilers != Compilers::kOnlyNvrtc &&
         (wants_nvcc || allowed.compilers != Compilers::kEither);
}

SpecBuilder::Choice SpecBuilder::Choose(bool reference, bool wants_nvcc,
                                        const std::stop_token& stop) {
  const spec::CompilerChoice allowed = spec_.ChooseCompilers(reference);
  const bool free =
      allowed.compilers == Compilers::kEither || allowed.compilers == Compilers::kPreferNvcc;
  Choice choice{FirstTries(reference, wants_nvcc)};
  const auto warn = [&](const std::string& cause) {
    choice.warnings.push_back(fmt::format(
        "the figures are of NVRTC's code and may not hold under nvcc, since {}; if you ship "
        "NVRTC's code, say compiler = \"nvrtc\" in the spec",
        cause));
  };
  if (free && !pool_.has_nvcc()) warn("the worker has no nvcc");
  if (!allowed.reason.empty() && (choice.by_nvcc || !free)) {
    choice.notes.push_back(fmt::format("{} builds every variant, since {}",
                                       choice.by_nvcc ? "nvcc" : "NVRTC", allowed.reason));
  }
  const std::optional<v1::Failure> first = AwaitAnchor(reference, choice.by_nvcc, stop).failure;
  if (!first) return choice;
  std::string log = first->log();
  if (free && pool_.has_nvcc()) {
    const std::optional<v1::Failure> second = AwaitAnchor(reference, !choice.by_nvcc, stop).failure;
    if (!second) {
      choice = {!choice.by_nvcc};
      if (choice.by_nvcc) {
        choice.notes.push_back("nvcc builds every variant, since NVRTC cannot: " + first->reason());
      } else {
        warn("nvcc cannot compile the source (" + first->reason() + ")");
      }
      return choice;
    }
    if (!choice.by_nvcc) log = second->log();  // The user's own compiler has the better message.
  }
  const bool apart = reference && !spec_.message().reference().empty();
  throw BadInput("the {} does not compile:\n{}", apart ? "reference" : "base", log);
}

std::vector<Compiled> SpecBuilder::Compile(const std::vector<spec::Compilation>& compilations,
                                           bool by_nvcc, const Order& order,
                                           const std::stop_token& stop) {
  struct Group {
    link::CompileRequest request;
    std::vector<size_t> members;
  };
  std::map<std::string, int> seen;  // Counts the compilations that have each request.
  std::map<std::pair<std::string, int>, Group> groups;
  for (size_t i = 0; i < compilations.size(); ++i) {
    link::CompileRequest request = requests_.Make(compilations[i], by_nvcc);
    request.set_draft(order.drafts && !by_nvcc);
    const std::string key = Sha256(request.SerializeAsString());
    Group& group = groups[{key, seen[key]++ % order.programs}];
    if (group.members.empty()) group.request = std::move(request);
    *group.request.add_units() = UnitOf(compilations[i]);
    group.members.push_back(i);
  }
  std::vector<Compiled> compiled(compilations.size());
  std::vector<std::future<void>> futures;
  for (auto& entry : groups) {
    futures.push_back(std::async(std::launch::async, [&, &group = entry.second] {
      std::vector<Compiled> results = pool_.Compile(std::move(group.request), true, stop);
      for (size_t i = 0; i < results.size(); ++i)
        compiled[group.members[i]] = std::move(results[i]);
    }));
  }
  for (std::future<void>& future : futures) future.get();
  return compiled;
}

void SpecBuilder::Finish(const Compiled& compiled, const std::vector<Workload>& workloads,
                         Program& program) const {
  program.failure = compiled.failure;
  program.compile_seconds = compiled.seconds;
  // A compiler that was killed has left no log, only the reason.
  if (program.failure && !compiled.settled) program.failure->clear_log();
  if (program.failure) return;
  link::Launchable launchable;
  *launchable.mutable_kernel() = compiled.kernel;
  launchable.mutable_kernel()->set_code_key(spec_.CodeKey(spec_.compiles_for()));
  *launchable.mutable_variant() = program.variant;
  program.handle = launchable.SerializeAsString();
  try {
    const std::vector<spec::Callee> callees = spec_.Compile(program.variant).callees;
    std::string behaviour = compiled.kernel.code_sha256();
    for (const Workload& workload : workloads) {
      if (program.skipped.contains(WorkloadName(workload))) {
        behaviour += " skipped";
        continue;
      }
      const spec::Program steps = spec_.Flatten(program.variant, workload);
      behaviour += fmt::format(" {:x}", steps.shape);
      for (const spec::Binding& binding : BindLaunches(steps, callees, compiled.kernel))
        Merge(binding.notes, program.notes);
    }
    if (!compiled.kernel.code_sha256().empty()) program.behaviour = std::move(behaviour);
  } catch (const Error& error) {
    program.failure = MakeFailure(v1::VARIANT_STATUS_LAUNCH_FAILED, error.what());
  }
}

std::vector<Program> SpecBuilder::BuildWith(bool by_nvcc, const Order& order,
                                            const std::stop_token& stop) {
  std::vector<Program> programs;
  std::vector<spec::Compilation> compilations;
  std::vector<size_t> compiled_for;
  for (const v1::Variant& variant : order.variants) {
    // Run-time parameters change the launches, so each variant has its own check.
    Program& program = programs.emplace_back(
        Program{.variant = variant,
                .kernel = fmt::format("{} by {}", variant.name(), CompilerName(by_nvcc)),
                .compiler = spec_.message().has_cubin() ? kPrecompiled : CompilerName(by_nvcc)});
    if (variant.name() == kBase) continue;
    program.draft = order.drafts && !by_nvcc;
    if (program.draft) program.kernel += " as a draft";
    auto status = v1::VARIANT_STATUS_LAUNCH_FAILED;
    try {
      program.skipped = SkippedBy(spec_, variant, order.workloads);
      if (!order.workloads.empty() && program.skipped.size() == order.workloads.size()) {
        program.failure = NowhereLegal();
        continue;
      }
      for (const Workload& workload : order.workloads) {
        if (!program.skipped.contains(WorkloadName(workload))) spec_.Flatten(variant, workload);
      }
      status = v1::VARIANT_STATUS_COMPILE_FAILED;
      compilations.push_back(spec_.Compile(variant));
      compiled_for.push_back(programs.size() - 1);
    } catch (const Error& error) {
      program.failure = MakeFailure(status, error.what());
    }
  }
  const std::vector<Compiled> compiled = Compile(compilations, by_nvcc, order, stop);
  for (size_t i = 0; i < compiled.size(); ++i)
    Finish(compiled[i], order.workloads, programs[compiled_for[i]]);
  for (Program& program : programs) {
    if (program.variant.name() != kBase) continue;
    Finish(AwaitAnchor(false, by_nvcc, stop), order.workloads, program);
    const absl::MutexLock lock(&mutex_);
    if (std::exchange(anchors_[{false, by_nvcc}].charged, true)) program.compile_seconds = 0;
  }
  return programs;
}

// A branch that only some variants instantiate may need what NVRTC lacks.
void SpecBuilder::RetryByNvcc(const Order& order, std::vector<Program>& programs,
                              const std::stop_token& stop) {
  Order again{.workloads = order.workloads, .programs = order.programs};
  std::vector<Program*> failed;
  for (Program& program : programs) {
    if (!WasRefused(program)) continue;
    again.variants.push_back(program.variant);
    failed.push_back(&program);
  }
  if (failed.empty() || AwaitAnchor(false, true, stop).failure) return;
  std::vector<Program> built = BuildWith(true, again, stop);
  for (size_t i = 0; i < built.size(); ++i) *failed[i] = std::move(built[i]);
}

std::vector<Program> SpecBuilder::Build(const Order& order, const std::stop_token& stop) {
  const bool wants_nvcc = order.builder != v1::BUILDER_UNSPECIFIED;
  const bool either = spec_.ChooseCompilers().compilers == Compilers::kEither && pool_.has_nvcc();
  const bool both = either && order.builder == v1::BUILDER_BOTH;
  const bool first = FirstTries(false, wants_nvcc);
  StartAnchor(false, first);
  if (both) StartAnchor(false, false);

  // nvcc is slow, so it starts on the variants without waiting for the base.
  std::stop_source abandon;
  const std::stop_callback forward(stop, [&] { abandon.request_stop(); });
  std::future<std::vector<Program>> early;
  const absl::Cleanup abandon_early = [&] { abandon.request_stop(); };
  if (first)
    early =
        std::async(std::launch::async, [&] { return BuildWith(true, order, abandon.get_token()); });
  std::vector<Program> others;
  if (both && !AwaitAnchor(false, false, stop).failure) others = BuildWith(false, order, stop);

  Choice choice = Choose(false, wants_nvcc, stop);
  if (both && others.empty()) choice = Choose(false, false, stop);
  if (!choice.by_nvcc) abandon.request_stop();
  std::vector<Program> programs =
      first && choice.by_nvcc ? early.get() : BuildWith(choice.by_nvcc, order, stop);
  if (either && !choice.by_nvcc) RetryByNvcc(order, programs, stop);
  for (size_t i = 0; i < programs.size(); ++i) {
    Program& program = programs[i];
    if (choice.by_nvcc && !others.empty()) program.by_nvrtc = std::make_shared<Program>(others[i]);
    if (program.variant.name() != kBase) continue;
    if (program.failure) throw BadInput("{}", program.failure->reason());
    Merge(choice.notes, program.notes);
    program.warnings = choice.warnings;
  }
  return programs;
}

link::Kernel SpecBuilder::Reference(const std::stop_token& stop) {
  link::Kernel kernel = AwaitAnchor(true, Choose(true, true, stop).by_nvcc, stop).kernel;
  kernel.set_code_key(spec_.CodeKey(spec_.compiles_for()));
  BindLaunches(spec_.FlattenReference(spec_.compiles_for()), spec_.CompileReference().callees,
               kernel);
  return kernel;
}

}  // namespace warpsweep
