#include "core/toolchain.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/space/workload.h"
#include "core/text.h"

namespace warpsweep {
namespace {

// Release 0.1 hashed all families' sources together. These are the hashes of the same sources one
// by one, so that its winners stay fresh for as long as their own family is unchanged.
constexpr std::string_view kFirstReleaseSources =
    "05ded8576813d947ff5104f5cc71189579c3cacf58e42e4fc29d9dfcc80a2256";
constexpr std::array<std::array<const char*, 2>, 5> kFirstReleaseFamilies{{
    {"reduce", "431492a214366d55"},
    {"scan", "7075e17db6258374"},
    {"reduce-deterministic", "beb787a5e1a4caec"},
    {"radix-sort", "bac37579426efccd"},
    {"topk", "f8e37069956c7c5d"},
}};

}  // namespace

std::optional<size_t> PlaceInFirstRelease(const std::string& family) {
  for (size_t place = 0; place < kFirstReleaseFamilies.size(); ++place) {
    if (family == kFirstReleaseFamilies[place][0]) return place;
  }
  return std::nullopt;
}

std::string SourceSha256(const v1::Toolchain& toolchain, const v1::Problem& problem) {
  if (IsOwnKernel(problem)) return "";
  const auto op = problem.options().find("op");
  std::string found;
  for (const v1::Toolchain::FamilySource& family : toolchain.families()) {
    if (family.kernel() != problem.kernel()) continue;
    if (family.op().empty()) found = family.sha256();
    if (op != problem.options().end() && family.op() == op->second) return family.sha256();
  }
  if (!toolchain.families().empty()) return found;
  if (toolchain.source_sha256() != kFirstReleaseSources) return toolchain.source_sha256();
  for (const auto& [kernel, sha256] : kFirstReleaseFamilies) {
    if (problem.kernel() == kernel) return sha256;
  }
  return "";
}

std::string ToolchainChanges(const v1::Toolchain& before, const v1::Toolchain& after,
                             const v1::Problem* problem) {
  std::vector<std::string> changes;
  const auto compare = [&](const char* part, const std::string& then, const std::string& now) {
    if (then != now) changes.push_back(fmt::format("{} {} is now {}", part, then, now));
  };
  const auto source = [&](const v1::Toolchain& toolchain) {
    return (problem == nullptr ? toolchain.source_sha256() : SourceSha256(toolchain, *problem))
        .substr(0, 8);
  };
  compare("driver", before.driver(), after.driver());
  compare("NVRTC", before.nvrtc(), after.nvrtc());
  compare("nvcc", before.nvcc(), after.nvcc());
  compare("CCCL", before.cccl(), after.cccl());
  if (!std::ranges::equal(before.flags(), after.flags()))
    compare("flags", Join(ToVector(before.flags()), " "), Join(ToVector(after.flags()), " "));
  compare("source", source(before), source(after));
  return Join(changes);
}

bool SameSetting(const v1::Environment& a, const v1::Environment& b, const v1::Problem& problem) {
  return a.origin() == b.origin() && a.gpu().model() == b.gpu().model() &&
         a.gpu().arch() == b.gpu().arch() && a.recording_sha256() == b.recording_sha256() &&
         ToolchainChanges(a.toolchain(), b.toolchain(), &problem).empty();
}

}  // namespace warpsweep
