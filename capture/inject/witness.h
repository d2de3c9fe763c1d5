#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "capture/inject/libraries.h"
#include "capture/wire.h"

namespace warpsweep::capture {

// Remembers what the driver cannot be asked for later: the program's allocations, its cubins, its
// tensor maps, and whether it is recording a graph. Thread-safe.
class Witness {
 public:
  // Lists the driver's calls that Note must see.
  static std::span<const CUpti_CallbackId> Calls();

  void Note(CUpti_CallbackId call, const CUpti_CallbackData& data);
  void NoteModule(std::string_view cubin);

  // Maps each allocation's address to its size.
  std::map<uint64_t, uint64_t> Allocations() const;

  // Returns the latest cubin that has the kernel, or an empty string.
  std::string ModuleOf(const std::string& kernel) const;

  // Describes the tensor map that has these 128 bytes, or returns null.
  Message TensorMap(const std::string& bytes) const;

  bool RecordsGraph() const;

 private:
  void NoteSuccess(CUpti_CallbackId call, const void* parameters);
  void Add(uint64_t address, uint64_t bytes);

  mutable std::mutex mutex_;
  std::map<uint64_t, uint64_t> allocations_;
  std::deque<std::string> modules_;
  size_t module_bytes_ = 0;
  std::map<std::string, Message> tensor_maps_;
  int graphs_ = 0;  // So many streams are being captured into graphs.
};

}  // namespace warpsweep::capture
