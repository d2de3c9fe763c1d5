#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/spec/blob.h"
#include "warpsweep/v1/spec.pb.h"

namespace warpsweep::spec {

// Returns the text of a source or a header, with line endings made the same on every system. Throws
// kNotFound if the file is missing.
std::string ReadCode(const std::filesystem::path& path, const std::string& where);

// Collects the headers that a spec's sources include, directly or not, each under the name that
// includes it. A header that is not found is left to the compiler, since it may be the toolkit's or
// behind an #if.
class HeaderSet {
 public:
  void SetFolders(std::vector<std::filesystem::path> folders) { folders_ = std::move(folders); }

  // Adds the headers that the file at `path` includes, and returns the file's text. An #include
  // whose name is absolute, or already means another file, is renamed in that text.
  std::string AddIncludes(const std::filesystem::path& path, const std::string& text);

  // Adds a header as an #include with quotes would from a file in `folder`. Returns the header's
  // name in the message, or an empty string if it is not found.
  std::string Find(const std::string& name, const std::filesystem::path& folder,
                   const std::string& where);

  // Adds the file at `path` and its includes. Returns the header's name in the message.
  std::string Add(const std::string& name, const std::filesystem::path& path,
                  const std::string& where);

  // Puts the headers into the message, which must be complete otherwise. If they are too many or
  // too large for a message, their texts go into `blobs`.
  void MoveTo(v1::KernelSpec& message, Blobs& blobs);

  // Returns the path of every header, each once.
  std::vector<std::filesystem::path> Paths() const;

 private:
  void BracketMissingNames(std::string& text) const;

  std::vector<std::filesystem::path> folders_;
  std::vector<v1::SpecFile> headers_;
  std::set<std::string> names_;
  std::set<std::string> in_brackets_;  // These are the names that some #include <...> has.
  // Maps the hash of a file's text to the quoted names that it includes and that were not found.
  std::map<uint64_t, std::set<std::string>> missing_;
  // Maps each name to the file that it means. Names such as "a.h" and "./a.h" count as one.
  std::map<std::filesystem::path, std::filesystem::path> paths_;
  std::map<std::filesystem::path, std::string> first_names_;
  size_t bytes_ = 0;
  int depth_ = 0;  // Counts the nested includes that are being followed.
};

}  // namespace warpsweep::spec
