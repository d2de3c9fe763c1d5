#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "formats/spec/build_flags.h"
#include "formats/spec/entry.h"
#include "formats/spec/header_set.h"
#include "warpsweep/v1/spec.pb.h"

namespace warpsweep::spec {

// Brings the files that a spec names into its message, so that nobody else has to open them.
class Assets {
 public:
  // Paths are relative to `folder`. `message` must outlive this object.
  Assets(std::filesystem::path folder, v1::KernelSpec& message)
      : folder_(std::move(folder)), message_(message), flags_(message) {}

  const std::filesystem::path& folder() const { return folder_; }

  // Both methods take nvcc's options, and must be called before any source is read.
  void AddCompileCommands(const Entry& path, std::span<const Entry> sources);
  void AddOptions(std::span<const Entry> options);

  // Both methods also add every header that the file includes, directly or not.
  v1::SpecFile ReadSource(const std::filesystem::path& path, const std::string& where);
  void AddHeader(const Entry& name);

  // Takes a .npy file, or a file of raw elements that may be packed with Zstandard. A .npy file
  // sets `type` if that is unspecified.
  v1::SpecBlob ReadData(const Entry& name, v1::ElementType& type);

  v1::SpecBlob ReadCubin(const Entry& name);

  // Adds the headers to the message, which must be complete otherwise. Returns the blobs that are
  // sent beside the message, keyed by SHA-256.
  Blobs Finish();

  // Returns the sources and headers that were read, each once.
  std::vector<std::filesystem::path> Paths() const;

 private:
  v1::SpecBlob Add(Blob blob, const std::string& where);

  std::filesystem::path folder_;
  v1::KernelSpec& message_;
  BuildFlags flags_;
  HeaderSet headers_;
  std::vector<std::filesystem::path> sources_;
  Blobs blobs_;
  size_t source_bytes_ = 0;
  uint64_t blob_bytes_ = 0;
};

}  // namespace warpsweep::spec
