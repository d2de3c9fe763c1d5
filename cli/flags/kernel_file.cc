#include "cli/flags/kernel_file.h"

#include <algorithm>
#include <filesystem>

#include "capture/folder.h"
#include "cli/client/session.h"
#include "cli/flags/job_spec.h"
#include "cli/print/table.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"
#include "kernels/registry.h"
#include "tunable/all_of_cub.h"

namespace warpsweep {
namespace {

// Finds a recorded variant in the spec's space. A parameter with one value need not be recorded.
std::optional<Point> InSpace(const Space& space, const v1::Variant& recorded) {
  v1::Variant variant;
  for (const Parameter& parameter : space.algorithms().front().parameters) {
    const auto field = recorded.params().fields().find(parameter.name);
    const bool known = field != recorded.params().fields().end();
    if (!known && parameter.values.size() > 1) {
      throw BadInput("the recording has no parameter {}, so it is not of this spec",
                     parameter.name);
    }
    (*variant.mutable_params()->mutable_fields())[parameter.name] =
        known ? field->second : ToProto(parameter.values.front());
  }
  return space.Find(variant);
}

// Parameters that the recording lacks do not count.
bool HasValuesOf(const v1::Variant& wanted, const v1::Variant& recorded) {
  const auto& fields = recorded.params().fields();
  return std::ranges::all_of(wanted.params().fields(), [&](const auto& field) {
    return !fields.contains(field.first) ||
           FromProto(fields.at(field.first)) == FromProto(field.second);
  });
}

}  // namespace

bool NamesFile(const std::string& kernel) {
  // No built-in kernel's name has a dot or a slash, but that of a user's may have a dot.
  const std::string lower = Lower(kernel);
  std::error_code ignored;
  return kernel.find('/') != std::string::npos || lower.ends_with(".toml") ||
         lower.ends_with(".json") ||
         (kernel.find('.') != std::string::npos && std::filesystem::exists(kernel, ignored));
}

std::optional<v1::Capture> ReadCapture(const std::string& kernel) {
  const auto is_named = [&](const Family* family) { return family->info().name == kernel; };
  const bool is_name = NamesAllOfCub(kernel) || std::ranges::any_of(Families(), is_named);
  return !is_name ? capture::ReadManifest(kernel) : std::nullopt;
}

std::optional<LoadedSpec> ReadOwnKernel(const std::string& kernel, SpecUse use) {
  if (std::error_code ignored; NamesFile(kernel) && std::filesystem::is_directory(kernel, ignored))
    throw BadInput("{} is a folder; name one of the specs in it", Quote(kernel));
  return NamesFile(kernel) ? std::optional(ReadSpec(kernel, use)) : std::nullopt;
}

bool ServesOnlyAsSpace(const LoadedSpec& space, const Error& error) {
  return space.t1 || error.kind() == Error::Kind::kNotFound;
}

v1::Problem StoredProblem(const ProblemFlags& arguments) {
  try {
    return MakeProblem(arguments, ReadOwnKernel(arguments.kernel));
  } catch (const Error& error) {
    if (!NamesFile(arguments.kernel)) throw;
    const LoadedSpec space = ReadSpec(arguments.kernel, SpecUse::kSpaceOnly);
    if (!ServesOnlyAsSpace(space, error)) throw;
    v1::Problem named;
    named.set_kernel(StoredName(MakeProblem(arguments, space).kernel()));
    Say(fmt::format("{}\nLooking for the latest results of {} instead.", error.what(),
                    named.kernel()));
    return named;
  }
}

void Upload(Session& session, const LoadedSpec& own, const std::filesystem::path& lent) {
  // Small data is stored all the same, so that a coordinator can finish a job that was killed.
  constexpr uint64_t kMostStoredBytes = uint64_t{16} << 20;
  uint64_t bytes = 0;
  for (const v1::SpecBlob& blob : own.spec.data_blobs()) bytes += blob.size();
  Blobs stored = own.blobs;
  if (!lent.empty()) PlaceBlobs(own.spec, own.blobs, lent);
  if (!lent.empty() && bytes > kMostStoredBytes) {
    for (const v1::SpecBlob& blob : own.spec.data_blobs()) stored.erase(blob.sha256());
  }
  for (const auto& [sha256, blob] : stored) session.Upload(sha256, blob);
  session.Upload(own.spec.problem().spec_sha256(), own.spec.Blob());
}

v1::Recording LoadRecordingFor(const Spec& spec, RecordingFlags arguments) {
  arguments.kernel = spec.message().name();
  v1::Recording recording = LoadRecording(arguments);
  std::vector<std::string> kept{recording.environment().recording_sha256()};
  const auto& rows = recording.rows();
  const auto is_base = [&](const v1::RecordedVariant& row) {
    return !row.has_failure() && HasValuesOf(spec.base(), row.variant());
  };
  if (arguments.base.empty() && !is_base(recording.base())) {
    if (const auto base = std::ranges::find_if(rows, is_base); base != rows.end()) {
      kept.push_back("base " + base->variant().name());
      (*recording.mutable_base() = *base).mutable_variant()->set_name(kBase);
    } else {
      Say("The recording has no time for the spec's base, so its own is used; --base names "
          "another.");
    }
  }
  const Domain domain = spec.MakeDomain();
  for (v1::RecordedVariant& row : std::exchange(*recording.mutable_rows(), {})) {
    const std::optional<Point> point = InSpace(domain.space(), row.variant());
    if (!point || !domain.Identify(*point)) continue;
    kept.push_back(row.variant().name());
    *recording.add_rows() = std::move(row);
  }
  if (recording.rows().empty())
    throw BadInput("{} has none of the spec's valid variants", arguments.recording);
  recording.mutable_environment()->set_recording_sha256(Sha256(Join(kept)));
  return recording;
}

}  // namespace warpsweep
