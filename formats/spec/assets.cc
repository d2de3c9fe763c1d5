#include "formats/spec/assets.h"

#include <algorithm>
#include <fstream>

#include "core/hash.h"
#include "formats/spec/npy.h"
#include "os/data_file.h"
#include "os/loan.h"
#include "spec/binary/cubin.h"
#include "spec/data/encoding.h"
#include "spec/limits.h"

namespace warpsweep::spec {
namespace {

namespace fs = std::filesystem;

uint64_t FileSize(const fs::path& path, const std::string& where) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  if (error) {
    throw NotFound("{}: cannot read {}: {}; give a file's path, relative to the spec",
                   Printable(where, 400), Printable(path.string(), 300), error.message());
  }
  return size;
}

std::string ReadPart(const fs::path& path, uint64_t offset, uint64_t size,
                     const std::string& where) {
  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes)))
    throw BadAt(where, "it cannot be read; check its permissions");
  return bytes;
}

// Returns the little-endian elements of an array that cannot be sent as it lies in its file.
std::string LittleEndianElements(const fs::path& path, const NpyArray& array,
                                 const std::string& where) {
  constexpr uint64_t kMostBytes = uint64_t{2} << 30;
  if (array.bytes > kMostBytes) {
    throw BadAt(
        where, "an array of over {} GiB must be little-endian and end with its file; save it again",
        kMostBytes >> 30);
  }
  std::string bytes = ReadPart(path, array.offset, array.bytes, where);
  const size_t width = Describe(array.type).bytes;
  for (size_t i = 0; array.big_endian && i < bytes.size(); i += width)
    std::reverse(bytes.data() + i, bytes.data() + i + width);
  return bytes;
}

}  // namespace

void Assets::AddCompileCommands(const Entry& path, std::span<const Entry> sources) {
  std::vector<fs::path> files;
  for (const Entry& source : sources) files.push_back(folder_ / source.String());
  flags_.AddCompileCommands(folder_ / path.String(), path.where, files);
}

void Assets::AddOptions(std::span<const Entry> options) {
  flags_.Add(options, folder_);
  headers_.SetFolders(flags_.IncludeFolders());
  for (const BuildFlags::Forced& forced : flags_.forced()) {
    v1::SpecText& option = *message_.mutable_options(forced.option);
    const std::string sent = headers_.Find(forced.name, forced.folder, option.where());
    if (!sent.empty()) option.set_text("-include " + ShellQuote(sent));
  }
}

v1::SpecFile Assets::ReadSource(const fs::path& path, const std::string& where) {
  v1::SpecFile file;
  std::error_code ignored;
  const fs::path real = fs::weakly_canonical(path, ignored);
  const auto namesake = [&](const fs::path& other) {
    return other != real && other.filename() == real.filename();
  };
  file.set_name(Printable(path.filename().string(), 200));
  // The sources of one list need names of their own, though their folders may differ.
  const auto listed = [&](const auto& files) {
    return std::ranges::count(files, file.name(), &v1::SpecFile::name) > 0;
  };
  if (std::ranges::any_of(sources_, namesake) &&
      (message_.phases().empty() ? listed(message_.sources())
                                 : listed(message_.reference_sources())))
    file.set_name(fmt::format("~{}/{}", sources_.size() + 1, file.name()));
  const std::string text = ReadCode(path, where);
  source_bytes_ += text.size();
  if (source_bytes_ > kMaxSourceBytes) {
    throw BadAt(where, "the sources hold more than the limit of {} MiB; move some into headers",
                kMaxSourceBytes >> 20);
  }
  sources_.push_back(real);
  file.set_text(headers_.AddIncludes(path, text));
  return file;
}

void Assets::AddHeader(const Entry& name) {
  if (headers_.Add(name.String(), folder_ / name.String(), name.where) == name.String()) return;
  throw BadAt(name.where, "{} is absolute, or names another header too; give a relative name",
              Quote(name.String()));
}

Blobs Assets::Finish() {
  headers_.MoveTo(message_, blobs_);
  return std::move(blobs_);
}

std::vector<fs::path> Assets::Paths() const {
  std::vector<fs::path> paths = headers_.Paths();
  paths.insert(paths.end(), sources_.begin(), sources_.end());
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  return paths;
}

v1::SpecBlob Assets::Add(Blob blob, const std::string& where) {
  if (blob.size > kMaxBlobBytes - blob_bytes_) {
    throw BadAt(where, "the data files hold more than the limit of {} GiB; use a fill instead",
                kMaxBlobBytes >> 30);
  }
  v1::SpecBlob named;
  named.set_size(blob.size);
  named.set_sha256(blob.file.empty() ? Sha256(blob.bytes) : At(where, [&] {
    return Sha256OfFile(blob.file, blob.size);
  }));
  if (blobs_.emplace(named.sha256(), std::move(blob)).second) blob_bytes_ += named.size();
  return named;
}

v1::SpecBlob Assets::ReadData(const Entry& name, v1::ElementType& type) {
  const fs::path path = folder_ / name.String();
  const std::string where = name.where + ": " + Quote(name.String());
  Blob blob{.file = path, .size = FileSize(path, name.where)};
  const std::string head = ReadPart(path, 0, std::min(blob.size, kMaxNpyHeaderBytes), where);
  uint64_t unpacked = 0;
  if (IsNpy(head) || Lower(path.extension().string()) == ".npy") {
    const NpyArray array = At(where, [&] { return FindNpyArray(head, blob.size); });
    if (type != v1::ELEMENT_TYPE_UNSPECIFIED && type != array.type) {
      throw BadAt(where, "it holds {}, not {}; change the type, or convert it with astype()",
                  Describe(array.type).name, Describe(type).name);
    }
    type = array.type;
    if (array.big_endian || array.offset + array.bytes != blob.size)
      blob = {.bytes = LittleEndianElements(path, array, where)};
    blob.size = array.bytes;
  } else if (path.extension() == ".gz" || path.extension() == ".npz") {
    throw BadAt(where, "it is compressed; unpack it, or save it with numpy.save()");
  } else if (Lower(path.filename().string()).ends_with(".npy.zst")) {
    throw BadAt(where, "only raw elements may be packed; unpack it");
  } else if (type == v1::ELEMENT_TYPE_UNSPECIFIED) {
    throw BadAt(where, "a raw file does not tell its type; give the buffer one");
  } else if (const auto loan = Loan::Parse(head)) {
    unpacked = loan->bytes;
  } else if (Lower(path.extension().string()) == ".zst") {
    unpacked = UnpackedSize(head);
    if (unpacked == 0)
      throw BadAt(where, "it is no Zstandard file that states its size; pack it with `zstd FILE`");
  }
  const uint64_t bytes = unpacked != 0 ? unpacked : blob.size;
  if (bytes == 0 || bytes % Describe(type).bytes != 0)
    throw BadAt(where, "its {} bytes are no array of {}; check the type", bytes,
                Describe(type).name);
  v1::SpecBlob named = Add(std::move(blob), where);
  named.set_unpacked_size(unpacked);
  return named;
}

v1::SpecBlob Assets::ReadCubin(const Entry& name) {
  const fs::path path = folder_ / name.String();
  const uint64_t size = FileSize(path, name.where);
  if (size > kMaxCubinBytes)
    throw BadAt(name.where, "the cubin is over the limit of {} MiB", kMaxCubinBytes >> 20);
  std::string bytes = ReadPart(path, 0, size, name.where);
  if (!IsCubin(bytes))
    throw BadAt(name.where, "{} is no cubin; make one with `nvcc -cubin`", Quote(name.String()));
  return Add({.bytes = std::move(bytes), .size = size}, name.where);
}

}  // namespace warpsweep::spec
