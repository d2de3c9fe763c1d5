#include "spec/message.h"

#include <absl/strings/ascii.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "core/hash.h"
#include "core/text.h"
#include "spec/code/code_text.h"
#include "spec/code/targets.h"
#include "spec/data/encoding.h"
#include "spec/limits.h"

namespace warpsweep::spec {
namespace {

void CheckLabel(std::string_view where, std::string_view what, std::string_view label) {
  const auto plain = [](char c) { return IsWordPart(c) || c == '-' || c == '.'; };
  if (label.empty() || label.size() > kMaxNameLength || !std::ranges::all_of(label, plain) ||
      label[0] == '.' || label[0] == '-') {
    throw BadAt(where, "{} cannot name {}; use 1 to {} letters, digits, _, and inner - and .",
                Quote(label), what, kMaxNameLength);
  }
}

void CheckFile(const v1::SpecFile& file, bool header) {
  if (file.text().find('\0') != std::string::npos) {
    throw BadAt(file.name(), "it is binary or UTF-16; save it in UTF-8");
  }
  if (file.has_blob() && (!header || !file.text().empty() || !IsSha256(file.blob().sha256()) ||
                          file.blob().size() > kMaxHeaderBytes)) {
    throw BadAt(file.name(), "only a header without a text can have a blob, with its SHA-256");
  }
}

void CheckFiles(const v1::KernelSpec& message) {
  size_t bytes = 0;
  uint64_t blob_bytes = 0;
  for (const auto* files : {&message.sources(), &message.headers(), &message.reference_sources()}) {
    CheckCount(message.where(), "files", files->size(), kMaxHeaders);
    CheckCount(message.where(), "files", std::ranges::count(*files, false, &v1::SpecFile::has_blob),
               kMaxInlineHeaders);
    std::set<std::string> names;
    for (const v1::SpecFile& file : *files) {
      if (!IsIncludeName(file.name()) || !names.insert(file.name()).second) {
        throw BadAt(message.where(), "{} cannot name a file; give each its own relative name",
                    Quote(file.name()));
      }
      CheckFile(file, files == &message.headers());
      bytes += file.text().size();
      blob_bytes += file.blob().size();
    }
  }
  if (bytes > kMaxSourceBytes || blob_bytes > kMaxHeaderBytes) {
    throw BadAt(message.where(), "its sources and headers hold more than the limit of {} MiB",
                (bytes > kMaxSourceBytes ? kMaxSourceBytes : kMaxHeaderBytes) >> 20);
  }
}

// Parsed expressions take far more memory than their text.
void CheckSize(const v1::KernelSpec& message) {
  size_t parsed = message.ByteSizeLong();
  if (parsed > kMaxMessageBytes) {
    throw BadAt(message.where(), "the spec is larger than the limit of {} MiB; shorten its lists",
                kMaxMessageBytes >> 20);
  }
  for (const auto* files : {&message.sources(), &message.headers(), &message.reference_sources()}) {
    for (const v1::SpecFile& file : *files) parsed -= file.ByteSizeLong();
  }
  for (const v1::SpecParameter& parameter : message.parameters())
    parsed -= parameter.ByteSizeLong();
  if (parsed > kMaxDescriptionBytes) {
    throw BadAt(message.where(), "its expressions are longer than the limit of {} MiB in all",
                kMaxDescriptionBytes >> 20);
  }
}

void CheckParameter(const v1::SpecParameter& parameter) {
  const std::string name = Quote(parameter.name());
  if (parameter.kind() == v1::PARAMETER_KIND_UNSPECIFIED ||
      !v1::ParameterKind_IsValid(parameter.kind())) {
    throw BadAt(parameter.where(), "parameter {} is of no known kind", name);
  }
  if (parameter.values().empty()) {
    throw BadAt(parameter.where(), "parameter {} has no value; give a list or a range", name);
  }
  CheckCount(parameter.where(), "values", parameter.values_size(), kMaxRangeValues);
}

void CheckCompiling(const v1::KernelSpec& message) {
  if (!message.arch().text().empty())
    At(message.arch().where(), [&] { CheckTarget(message.arch().text()); });
  CheckCount(message.where(), "architectures", message.targets_size());
  for (const std::string& target : message.targets())
    At(message.where(), [&] { CheckTarget(target); });
  const std::string& compiler = message.compiler().text();
  if (!compiler.empty() && compiler != "nvcc" && compiler != "nvrtc") {
    throw BadAt(message.compiler().where(), "unknown compiler {}; {}", Quote(compiler),
                Suggest(compiler, {"nvcc", "nvrtc"}));
  }
}

void CheckCubin(const v1::KernelSpec& message) {
  if (!IsSha256(message.cubin().sha256()) || message.cubin().size() > kMaxCubinBytes)
    throw BadAt(message.where(), "a cubin needs its SHA-256, and has at most {} MiB",
                kMaxCubinBytes >> 20);
  if (!message.sources().empty() || !message.reference_sources().empty() ||
      !message.options().empty() || !message.macros().empty() || message.has_max_registers() ||
      message.has_compiler()) {
    throw BadAt(message.where(),
                "a cubin is compiled already, so it takes no source, options, macros, compiler or "
                "max_registers; leave them out, or give `source` in place of `cubin`");
  }
}

void CheckAxisWeights(const v1::SpecAxis& axis) {
  const auto sound = [](double weight) { return weight > 0 && std::isfinite(weight); };
  if (axis.weights_size() != axis.values_size() || !std::ranges::all_of(axis.weights(), sound)) {
    throw BadAt(axis.where(), "{} needs a positive weight for each of its {} values",
                Quote(axis.name()), axis.values_size());
  }
  if (axis.name() == "elements") throw BadAt(axis.where(), "sizes are weighted with --weights");
}

void ClearPlaces(google::protobuf::Message& message) {
  const auto& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    if (field->name() == "where") reflection.ClearField(&message, field);
    if (field->message_type() == nullptr || field->is_map()) continue;
    if (!field->is_repeated()) ClearPlaces(*reflection.MutableMessage(&message, field));
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i) {
      ClearPlaces(*reflection.MutableRepeatedMessage(&message, field, i));
    }
  }
}

}  // namespace

v1::KernelSpec Checked(v1::KernelSpec message) {
  CheckFiles(message);
  CheckSize(message);
  CheckLabel(message.where(), "a spec", message.name());
  CheckCompiling(message);
  if (message.has_cubin()) CheckCubin(message);
  for (const v1::SpecAxis& axis : message.axes()) {
    if (!axis.weights().empty()) CheckAxisWeights(axis);
  }
  if (message.alignment() != 0 &&
      (!std::has_single_bit(message.alignment()) || message.alignment() > kUsualAlignment))
    throw BadAt(message.where(), "the alignment is {}; give a power of two up to {} bytes",
                message.alignment(), kUsualAlignment);
  if (message.size_multiple() != 0 &&
      std::ranges::count(message.axes(), "elements", &v1::SpecAxis::name) == 0)
    throw BadAt(message.where(),
                "size_multiple needs the workload axis `elements`; add it, or leave this out");
  for (const v1::SpecParameter& parameter : message.parameters()) CheckParameter(parameter);
  for (const v1::SpecDefinition& scalar : message.scalars()) {
    if (scalar.type() == v1::ELEMENT_TYPE_UNSPECIFIED) continue;
    At(scalar.value().where(), [&] { Describe(scalar.type()); });
  }
  CheckCount(message.where(), "phases", message.phases_size());
  std::set<std::string> phases;
  for (const v1::SpecPhase& phase : message.phases()) {
    CheckLabel(phase.where(), "a phase", phase.name());
    if (!phases.insert(phase.name()).second) {
      throw BadAt(phase.where(), "phase {} appears twice; rename one or join them", phase.name());
    }
  }
  return message;
}

std::string SerializeInOrder(const v1::KernelSpec& message) {
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);
    message.SerializeToCodedStream(&coded);
  }
  return bytes;
}

std::string Fingerprint(v1::KernelSpec message, const std::vector<Value>& base) {
  message.clear_constraints();
  for (int i = 0; i < message.parameters_size(); ++i) {
    message.mutable_parameters(i)->clear_values();
    *message.mutable_parameters(i)->mutable_base() = ToProto(base[i]);
  }
  for (v1::SpecAxis& axis : *message.mutable_axes()) {
    axis.clear_values();
    axis.clear_guard();
    axis.clear_weights();
  }
  message.clear_workloads();
  for (v1::SpecPhase& phase : *message.mutable_phases()) phase.clear_bytes();
  // Release 0.1 read the same files without these fields, and its winners must still be found.
  for (v1::SpecFile& header : *message.mutable_headers()) header.clear_only_in_quotes();
  message.clear_targets();
  for (v1::SpecComparison& comparison : *message.mutable_comparisons()) comparison.clear_scaled();
  ClearPlaces(message);
  return Sha256(SerializeInOrder(message));
}

}  // namespace warpsweep::spec
