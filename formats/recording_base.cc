#include "formats/recording_base.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <vector>

#include "core/error.h"
#include "core/space/space.h"
#include "core/text.h"

namespace warpsweep {
namespace {

using Settings = std::vector<std::pair<std::string, std::string>>;

Settings ParseSettings(const std::string& text) {
  Settings settings;
  for (const std::string& part : Split(text, ',')) {
    if (const size_t equals = part.find('='); equals != std::string::npos) {
      settings.emplace_back(Trim(part.substr(0, equals)), Trim(part.substr(equals + 1)));
    } else if (!settings.empty() && !part.empty()) {
      settings.back().second += "," + part;  // The comma was inside a list.
    }
  }
  return settings;
}

bool HasSettings(const v1::Variant& variant, const Settings& settings) {
  return std::ranges::all_of(settings, [&](const auto& setting) {
    const auto& [name, text] = setting;
    const auto field = variant.params().fields().find(name);
    if (field == variant.params().fields().end()) return false;
    const Value value = FromProto(field->second);
    double number = 0;
    if (absl::SimpleAtod(text, &number) && value == Value(number)) return true;
    return ToString(value) == (std::holds_alternative<bool>(value) ? Lower(text) : text);
  });
}

const v1::RecordedVariant& FindRow(const std::string& wanted, const v1::Recording& recording) {
  const Settings settings = ParseSettings(wanted);
  std::vector<const v1::RecordedVariant*> matches;
  for (const v1::RecordedVariant& row : recording.rows()) {
    if (row.variant().name() == wanted) return row;
    if (!settings.empty() && HasSettings(row.variant(), settings)) matches.push_back(&row);
  }
  if (matches.empty()) {
    throw BadInput("--base {} is none of its variants; give name=value,... or a name such as {}",
                   Quote(wanted), Printable(recording.rows(0).variant().name(), 400));
  }
  if (matches.size() > 1) {
    throw BadInput("--base {} fits {} of its variants; give more parameters, or a name such as {}",
                   Quote(wanted), matches.size(), Printable(matches[0]->variant().name(), 400));
  }
  return *matches[0];
}

const v1::RecordedVariant& FirstThatWorks(const v1::Recording& recording) {
  for (const v1::RecordedVariant& row : recording.rows()) {
    if (!row.has_failure()) return row;
  }
  throw BadInput("none of its {} variants has a valid time (the first: {})", recording.rows_size(),
                 Printable(recording.rows(0).failure().reason(), 200));
}

}  // namespace

void ChooseBase(const std::string& wanted, v1::Recording& recording) {
  if (recording.rows().empty()) throw BadInput("the recording has no variants");
  if (recording.has_base() && (wanted.empty() || wanted == kBase)) return;
  const v1::RecordedVariant& row =
      wanted.empty() ? FirstThatWorks(recording) : FindRow(wanted, recording);
  if (row.has_failure()) {
    throw BadInput("--base {} failed ({}); choose a variant that works", Quote(wanted),
                   Printable(row.failure().reason(), 200));
  }
  *recording.mutable_base() = row;
  recording.mutable_base()->mutable_variant()->set_name(kBase);
}

}  // namespace warpsweep
