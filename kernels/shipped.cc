#include "kernels/shipped.h"

#include <absl/synchronization/mutex.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>

#include "core/embedded.h"
#include "core/error.h"
#include "core/results/result.h"

namespace warpsweep {

std::span<const EmbeddedFile> ShippedFiles();

namespace {

std::vector<v1::Answer> Read(const Family& family) {
  const std::string path = fmt::format("kernels/{}/shipped.json", family.folder());
  const auto file = std::ranges::find(ShippedFiles(), path, &EmbeddedFile::path);
  if (file == ShippedFiles().end()) return {};
  v1::ListWinnersResponse list;
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;  // This skips the format's name and version.
  if (const auto status =
          google::protobuf::util::JsonStringToMessage(std::string(file->text), &list, options);
      !status.ok()) {
    throw Failed("{} is malformed: {}", path, status.ToString());
  }
  for (v1::Answer& answer : *list.mutable_answers()) SetOrigin(v1::ORIGIN_SHIPPED, answer);
  return ToVector(list.answers());
}

}  // namespace

const std::vector<v1::Answer>& ShippedAnswers(const Family& family) {
  static absl::Mutex mutex;
  static std::map<const Family*, std::vector<v1::Answer>> families;
  const absl::MutexLock lock(&mutex);
  if (!families.contains(&family)) families.emplace(&family, Read(family));
  return families.at(&family);
}

}  // namespace warpsweep
