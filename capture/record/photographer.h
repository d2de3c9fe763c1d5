#pragma once

#include <map>
#include <set>

#include "capture/record/address_table.h"
#include "capture/record/data_store.h"
#include "capture/snapshot.h"

namespace warpsweep::capture {

// Takes snapshots of the launches at which one process stops. Not thread-safe.
class Photographer {
 public:
  // Both arguments must outlive it.
  Photographer(Wire& wire, DataStore& store) : wire_(wire), store_(store) {}

  // `launch` is the process's message. Throws an Error that says why the launch cannot be captured,
  // or Hangup, or DataStore::Full. The caller must end the stop in any case.
  Snapshot Take(const Message& launch);

 private:
  Message Ask(const Message& order);
  // Returns the index of the memory that an address lies in, which it adds if need be.
  std::optional<size_t> Reach(uint64_t address);
  void ReadParameter(const Message& parameter);
  // Returns the variables' initial contents, by their indexes among the memory.
  std::map<size_t, std::string> AddVariables(const std::string& cubin);
  // Stores what the memory holds now, and adds the memory that it points to.
  std::string Read(size_t index, bool after);
  void DropUnchanged(const std::map<size_t, std::string>& initial);

  Wire& wire_;
  DataStore& store_;
  std::set<std::pair<uint64_t, uint64_t>> read_before_;  // Lists addresses with their sizes.
  // These belong to the snapshot that is being taken.
  Snapshot snapshot_;
  AddressTable table_;
  std::map<uint64_t, size_t> indexes_;  // Maps an address to its index among the memory.
  std::set<size_t> pointed_to_;
};

}  // namespace warpsweep::capture
