#include "formats/spec/header_set.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "core/hash.h"
#include "formats/file.h"
#include "spec/code/code.h"
#include "spec/code/code_text.h"
#include "spec/limits.h"

namespace warpsweep::spec {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxHeaderFileBytes = size_t{32} << 20;
constexpr size_t kMaxIncludeDepth = 1024;

// Rejects a name that makes sense only on the user's machine, or that a message cannot hold.
bool CanTravel(const std::string& name) {
  return IsIncludeName(name) && Printable(name, name.size()) == name;
}

// Looks in `first`, unless it is null, and then in `folders`.
std::optional<fs::path> Locate(const std::string& name, const fs::path* first,
                               const std::vector<fs::path>& folders) {
  std::error_code ignored;
  if (first != nullptr && fs::is_regular_file(*first / name, ignored)) return *first / name;
  for (const fs::path& folder : folders) {
    if (fs::is_regular_file(folder / name, ignored)) return folder / name;
  }
  return std::nullopt;
}

}  // namespace

std::string ReadCode(const fs::path& path, const std::string& where) {
  std::error_code error;
  if (fs::file_size(path, error) == static_cast<uintmax_t>(-1)) {
    throw NotFound("{}: cannot read {}: {}; give a file's path, relative to the spec",
                   Printable(where, 400), Printable(path.string(), 300), error.message());
  }
  std::string text = At(where, [&] { return ReadTextFile(path, kMaxHeaderFileBytes); });
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  std::erase(text, '\r');
  absl::StripTrailingAsciiWhitespace(&text);
  return text + '\n';
}

std::string HeaderSet::AddIncludes(const fs::path& path, const std::string& text) {
  const fs::path folder = path.parent_path();
  std::string out;
  size_t done = 0;
  std::set<std::string> missing;
  for (const Include& include : FindIncludes(text)) {
    const std::string name(include.name);
    const auto found =
        Locate(name, include.quoted || name.starts_with('/') ? &folder : nullptr, folders_);
    if (!found) {
      if (include.quoted) missing.insert(name);
      continue;
    }
    const size_t at = include.name.data() - text.data();
    out += text.substr(done, at - done);
    const std::string sent = Add(name, *found, fmt::format("{}:{}", path.string(), include.line));
    if (!include.quoted) in_brackets_.insert(sent);
    out += sent;
    done = at + name.size();
  }
  out += text.substr(done);
  if (!missing.empty()) missing_[Hash64(out)] = std::move(missing);
  return out;
}

// A file may include the system's "math.h" while another includes the project's own.
void HeaderSet::BracketMissingNames(std::string& text) const {
  const auto missing = missing_.find(Hash64(text));
  if (missing == missing_.end()) return;
  for (const Include& include : FindIncludes(text)) {
    const std::string name(include.name);
    if (!include.quoted || !missing->second.contains(name) || !names_.contains(name)) continue;
    const size_t at = include.name.data() - text.data();
    text[at - 1] = '<';
    text[at + name.size()] = '>';
  }
}

std::string HeaderSet::Find(const std::string& name, const fs::path& folder,
                            const std::string& where) {
  const auto found = Locate(name, &folder, folders_);
  return found ? Add(name, *found, where) : "";
}

std::string HeaderSet::Add(const std::string& name, const fs::path& path,
                           const std::string& where) {
  std::error_code ignored;
  const fs::path real = fs::weakly_canonical(path, ignored);
  const auto taken = [&](const std::string& candidate) {
    const auto known = paths_.find(fs::path(candidate).lexically_normal());
    return known != paths_.end() && known->second != real;
  };
  std::string sent = name;
  if (!CanTravel(name) || taken(name)) {
    if (const auto first = first_names_.find(real); first != first_names_.end())
      return first->second;
    const std::string leaf = CanTravel(real.filename()) ? real.filename().string() : "header";
    int copy = 1;
    do {
      sent = fmt::format("~{}/{}", ++copy, leaf);
    } while (taken(sent));
  }
  paths_.emplace(fs::path(sent).lexically_normal(), real);
  if (!names_.insert(sent).second) return sent;
  CheckCount(where, "headers", names_.size(), kMaxHeaders);
  // A second name forwards to the first, so that #pragma once still holds.
  const auto [first, added] = first_names_.emplace(real, sent);
  std::string text =
      added ? ReadCode(path, where) : fmt::format("#include \"{}\"\n", first->second);
  bytes_ += text.size();
  if (bytes_ > kMaxHeaderBytes) {
    throw BadAt(where, "the headers hold more than the limit of {} MiB; include less",
                kMaxHeaderBytes >> 20);
  }
  const size_t index = headers_.size();
  headers_.emplace_back().set_name(sent);
  CheckCount(where, "nested includes", ++depth_, kMaxIncludeDepth);
  if (added) text = AddIncludes(path, text);
  --depth_;
  headers_[index].set_text(std::move(text));
  return sent;
}

void HeaderSet::MoveTo(v1::KernelSpec& message, Blobs& blobs) {
  size_t bytes = bytes_;
  for (auto* files : {message.mutable_sources(), message.mutable_reference_sources()}) {
    for (v1::SpecFile& file : *files) {
      BracketMissingNames(*file.mutable_text());
      bytes += file.text().size();
    }
  }
  const bool fit = bytes <= kMaxSourceBytes && headers_.size() <= kMaxInlineHeaders;
  const Words tuned = TunedNames(message);
  for (v1::SpecFile& header : std::exchange(headers_, {})) {
    BracketMissingNames(*header.mutable_text());
    header.set_only_in_quotes(!in_brackets_.contains(header.name()) &&
                              !Locate(header.name(), nullptr, folders_));
    // A header in which variants replace a definition stays where they can read it.
    if (!fit && MakeOutline(header.text(), tuned, {}).definitions.empty()) {
      header.mutable_blob()->set_sha256(Sha256(header.text()));
      header.mutable_blob()->set_size(header.text().size());
      blobs[header.blob().sha256()] = {.bytes = std::exchange(*header.mutable_text(), {}),
                                       .size = header.blob().size()};
    }
    *message.add_headers() = std::move(header);
  }
}

std::vector<fs::path> HeaderSet::Paths() const {
  std::vector<fs::path> paths;
  paths.reserve(first_names_.size());
  for (const auto& [path, name] : first_names_) paths.push_back(path);
  return paths;
}

}  // namespace warpsweep::spec
