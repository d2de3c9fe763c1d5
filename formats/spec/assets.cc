#include "formats/spec/assets.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <fstream>

#include "core/hash.h"
#include "formats/file.h"
#include "formats/spec/npy.h"
#include "spec/code_text.h"
#include "spec/element_type.h"
#include "spec/limits.h"

namespace warpsweep::spec {
namespace {

namespace fs = std::filesystem;

bool IsFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

uint64_t FileSize(const fs::path& path, const std::string& where) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  if (error) {
    throw NotFound("{}: cannot read {}: {}; give a file's path, relative to the spec",
                   Printable(where, 400), Printable(path.string(), 300), error.message());
  }
  return size;
}

// Options whose value may be the next item of the list.
bool TakesValue(const std::string& option) {
  const auto names = {"I",
                      "D",
                      "U",
                      "include-path",
                      "define-macro",
                      "Xptxas",
                      "Xcompiler",
                      "ptxas-options",
                      "arch",
                      "std",
                      "maxrregcount",
                      "gpu-architecture",
                      "gencode"};
  const size_t dashes = std::min(option.find_first_not_of('-'), option.size());
  return std::ranges::find(names, option.substr(dashes)) != names.end();
}

// What follows "-name=" or "--name ". A one-letter name needs nothing between.
std::optional<std::string> ValueOf(std::string_view option,
                                   std::initializer_list<std::string_view> names) {
  option.remove_prefix(std::min(option.find_first_not_of('-'), option.size()));
  for (const std::string_view name : names) {
    if (!option.starts_with(name)) continue;
    const std::string_view rest = option.substr(name.size());
    if (rest.starts_with('=') || rest.starts_with(' ')) return Trim(rest.substr(1));
    if (name.size() == 1) return Trim(rest);
  }
  return std::nullopt;
}

// The <name> or "name" of an #include, without its closing mark. Empty for any other line.
std::string IncludedBy(const std::string& line) {
  if (!line.starts_with('#')) return "";
  const std::string directive = Trim(line.substr(1));
  if (!directive.starts_with("include")) return "";
  const std::string rest = Trim(directive.substr(7));
  if (!rest.starts_with('"') && !rest.starts_with('<')) return "";
  return rest.substr(0, rest.find(rest[0] == '<' ? '>' : '"', 1));
}

}  // namespace

void Assets::AddOptions(std::span<const Entry> options) {
  for (size_t i = 0; i < options.size(); ++i) {
    v1::SpecText option = options[i].Text();
    if (TakesValue(option.text()) && i + 1 < options.size()) {
      option.set_text(option.text() + " " + options[++i].Text().text());
    }
    if (const auto folder = ValueOf(option.text(), {"I", "include-path"})) {
      // Workers have the toolkit's headers already.
      const fs::path path = folder_ / *folder;
      if (!IsFile(path / "cuda_runtime.h")) include_folders_.push_back(path);
      CheckCount(option.where(), "include folders", include_folders_.size());
    } else if (const auto limit = ValueOf(option.text(), {"maxrregcount"})) {
      option.set_text(*limit);
      *message_.mutable_max_registers() = option;
    } else if (const auto arch = ValueOf(option.text(), {"arch", "gpu-architecture", "gencode"})) {
      // Each worker compiles for its own GPU, so only a target such as sm_90a says anything.
      option.set_text("sm_" + arch->substr(arch->rfind('_') + 1));
      if (arch->ends_with('a')) *message_.mutable_arch() = option;
    } else if (!option.text().empty()) {
      *message_.add_options() = option;
    }
  }
}

std::string Assets::ReadCode(const fs::path& path, const std::string& where) {
  FileSize(path, where);
  std::string text = At(where, [&] { return ReadTextFile(path, kMaxSourceBytes); });
  source_bytes_ += text.size();
  if (source_bytes_ > kMaxSourceBytes) {
    throw BadAt(where, "the sources and headers hold more than the limit of {} MiB; include less",
                kMaxSourceBytes >> 20);
  }
  // The same code has the same hash on every system, and however an editor ends the file.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  std::erase(text, '\r');
  absl::StripTrailingAsciiWhitespace(&text);
  return text + '\n';
}

v1::SpecFile Assets::ReadSource(const fs::path& path, const std::string& where) {
  v1::SpecFile file;
  file.set_name(Printable(path.filename().string(), 200));
  file.set_text(ReadCode(path, where));
  AddIncludes(path, file.text());
  return file;
}

void Assets::AddIncludes(const fs::path& path, const std::string& text) {
  size_t number = 0;
  for (const std::string& line : Split(text, '\n')) {
    ++number;
    const std::string included = IncludedBy(line);
    if (included.empty()) continue;
    const std::string name = included.substr(1);
    std::vector<fs::path> folders = include_folders_;
    if (included[0] == '"') folders.insert(folders.begin(), path.parent_path());
    const auto found = std::ranges::find_if(folders, [&](auto& f) { return IsFile(f / name); });
    if (found == folders.end()) continue;
    AddHeader(name, *found / name, fmt::format("{}:{}", path.string(), number));
  }
}

void Assets::AddHeader(const Entry& name) {
  AddHeader(name.String(), folder_ / name.String(), name.where);
}

void Assets::AddHeader(const std::string& name, const fs::path& path, const std::string& where) {
  if (!IsIncludeName(name) || Printable(name, name.size()) != name) {
    throw BadAt(where,
                "{} cannot be sent; include it by a relative name, and add its folder with -I",
                Quote(name));
  }
  std::error_code ignored;
  const fs::path real = fs::weakly_canonical(path, ignored);
  if (const auto [known, added] = paths_.emplace(name, real); !added) {
    if (known->second == real) return;
    throw BadAt(where, "{} means both {} and {}; rename one, or include it with its folder",
                Quote(name), known->second.string(), real.string());
  }
  CheckCount(where, "headers", paths_.size(), 4 * kMaxItems);
  // A second name forwards to the first, so that #pragma once still holds.
  const auto [first, added] = first_names_.emplace(real, name);
  const std::string text =
      added ? ReadCode(path, where) : fmt::format("#include \"{}\"\n", first->second);
  v1::SpecFile& header = *message_.add_headers();
  header.set_name(name);
  header.set_text(text);
  if (added) AddIncludes(path, text);
}

v1::SpecBlob Assets::ReadData(const Entry& name, v1::ElementType& type) {
  const fs::path path = folder_ / name.String();
  const std::string where = name.where + ": " + Quote(name.String());
  const uint64_t size = FileSize(path, name.where);
  if (size > kMaxBlobBytes - blob_bytes_) {
    throw BadAt(where, "the data files hold more than the limit of {} GiB; use a fill instead",
                kMaxBlobBytes >> 30);
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw BadAt(where, "it cannot be read; check its permissions");
  }
  if (IsNpy(bytes) || Lower(path.extension().string()) == ".npy") {
    const v1::ElementType held = At(where, [&] { return StripNpyHeader(bytes); });
    if (type != v1::ELEMENT_TYPE_UNSPECIFIED && type != held) {
      throw BadAt(where, "it holds {}, not {}; change the type, or convert it with astype()",
                  Describe(held).name, Describe(type).name);
    }
    type = held;
  } else if (path.extension() == ".gz" || path.extension() == ".npz") {
    throw BadAt(where, "it is compressed; unpack it, or save it with numpy.save()");
  } else if (type == v1::ELEMENT_TYPE_UNSPECIFIED) {
    throw BadAt(where, "a raw file does not tell its type; give the buffer one");
  }
  if (bytes.empty() || bytes.size() % Describe(type).bytes != 0) {
    throw BadAt(where, "its {} bytes are no array of {}; check the type", bytes.size(),
                Describe(type).name);
  }
  v1::SpecBlob blob;
  blob.set_sha256(Sha256(bytes));
  blob.set_size(bytes.size());
  if (blobs_.emplace(blob.sha256(), std::move(bytes)).second) blob_bytes_ += blob.size();
  return blob;
}

}  // namespace warpsweep::spec
