#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "formats/spec/entry.h"
#include "warpsweep/v1/spec.pb.h"

namespace warpsweep::spec {

// Brings the files that a spec names into its message, so that nobody else has to open them.
class Assets {
 public:
  // Paths are relative to `folder`.
  Assets(std::filesystem::path folder, v1::KernelSpec& message)
      : folder_(std::move(folder)), message_(message) {}

  const std::filesystem::path& folder() const { return folder_; }

  // Takes nvcc's options. Folders, the architecture and the register limit are taken out of them.
  // Call it before reading any source.
  void AddOptions(std::span<const Entry> options);

  // Both add the headers that the file includes, and theirs. A header that is not found is left to
  // the compiler, since it may be the toolkit's or behind an #if.
  v1::SpecFile ReadSource(const std::filesystem::path& path, const std::string& where);
  void AddHeader(const Entry& name);

  // Reads a .npy file, or a raw one. An unspecified `type` becomes that of a .npy file.
  v1::SpecBlob ReadData(const Entry& name, v1::ElementType& type);

  // The bytes of the data files, by SHA-256.
  std::map<std::string, std::string> TakeBlobs() { return std::move(blobs_); }

 private:
  std::string ReadCode(const std::filesystem::path& path, const std::string& where);
  void AddIncludes(const std::filesystem::path& path, const std::string& text);
  void AddHeader(const std::string& name, const std::filesystem::path& path,
                 const std::string& where);

  std::filesystem::path folder_;
  v1::KernelSpec& message_;
  std::vector<std::filesystem::path> include_folders_;
  std::map<std::string, std::filesystem::path> paths_;  // Of the headers, by name.
  std::map<std::filesystem::path, std::string> first_names_;
  std::map<std::string, std::string> blobs_;
  size_t source_bytes_ = 0;
  uint64_t blob_bytes_ = 0;
};

}  // namespace warpsweep::spec
