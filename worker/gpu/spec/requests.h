#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>

#include "os/paths.h"
#include "spec/spec.h"
#include "worker/gpu/link.pb.h"

namespace warpsweep {

// Turns a spec's compilations into requests for the compile pool. Thread-safe.
class SpecRequests {
 public:
  // Headers that travel as blobs are read from `blobs`, and written once to a folder under `trees`,
  // which lasts as long as this object. Throws if the spec cannot run on `arch`.
  SpecRequests(Spec spec, int arch, const std::filesystem::path& blobs,
               const std::filesystem::path& trees);

  // The request has no unit yet. Compilations with equal requests can share a program.
  link::CompileRequest Make(const spec::Compilation& compilation, bool by_nvcc) const;

  const std::string& target() const { return target_; }

 private:
  void WriteTree(const std::filesystem::path& blobs, const std::filesystem::path& trees);

  Spec spec_;
  int arch_;
  std::string target_;
  std::set<std::string> quoted_;  // Names the headers that only an #include with quotes may find.
  std::unique_ptr<TempFolder> tree_;
  std::string tree_sha256_;
  std::string cubin_;
};

link::Unit UnitOf(const spec::Compilation& compilation);

}  // namespace warpsweep
