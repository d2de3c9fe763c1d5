#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsweep {

// Returns an empty string if the variable is not set.
std::string GetEnv(const char* name);

std::filesystem::path ProgramPath();

// These return the user's folders for warpsweep, by the XDG rules. The folders may not exist yet.
std::filesystem::path DataFolder();
std::filesystem::path CacheFolder();

// Returns where the CUDA Toolkit may be: $CUDA_HOME, $CUDA_PATH, /usr/local/cuda, and the folder
// above each nvcc on the path.
std::vector<std::filesystem::path> CudaFolders();

std::string HostName();

// Counts the cores that this process may use, under its affinity mask and its cgroup's quota.
int UsableCores();

// Returns nullopt if the file cannot be opened.
std::optional<std::string> ReadBytes(const std::filesystem::path& path);

// Replaces a file so that readers see the old or the new content, never a part, and keeps its
// permissions. `write` fills the file that it is given, and returns whether that worked. On failure
// this throws, and the old file stays. A device or a link is written in place instead.
void ReplaceFile(const std::filesystem::path& path,
                 const std::function<bool(const std::filesystem::path&)>& write);
void ReplaceFile(const std::filesystem::path& path, std::string_view bytes);

// Returns whether an existing file or folder is on a file system that several machines may share.
bool IsOnNetwork(const std::filesystem::path& path);

// Marks a file as just used, and ignores any failure.
void Touch(const std::filesystem::path& path);

// Creates a private folder, or throws. The destructor removes the folder and its contents.
class TempFolder {
 public:
  explicit TempFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace warpsweep
