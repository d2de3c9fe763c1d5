#include "capture/record/photographer.h"

#include <absl/strings/escaping.h>

#include <cstring>

#include "capture/symbol.h"
#include "core/element_type.h"
#include "spec/binary/cubin.h"
#include "spec/limits.h"

namespace warpsweep::capture {
namespace {

constexpr size_t kTensorMapSize = 128;
constexpr size_t kMostAllocations = 4096;  // Until the unchanged variables are dropped.

AddressTable::Allocation ReadAllocation(const Message& given) {
  return {given.at("address"), given.at("bytes"), given.value("foreign", "")};
}

spec::TensorMap ReadTensorMap(const Message& given) {
  return {ParseType(given.at("type").get<std::string>()),
          given.at("sizes"),
          given.at("stride_bytes"),
          given.at("box"),
          given.at("swizzle"),
          given.at("l2_promotion")};
}

void CheckAllocations(size_t count, size_t limit) {
  if (count > limit)
    throw Failed("it reaches more allocations than the limit of {}", spec::kMaxItems);
}

}  // namespace

Message Photographer::Ask(const Message& order) {
  wire_.Send(order);
  Message answer = wire_.Receive();
  if (answer.contains("error")) throw Failed("{}", answer.at("error").get<std::string>());
  return std::move(answer["value"]);
}

std::optional<size_t> Photographer::Reach(uint64_t address) {
  const AddressTable::Allocation* allocation = table_.Find(address);
  if (allocation == nullptr) return std::nullopt;
  if (!allocation->foreign.empty())
    throw Failed("it is given a pointer to {}", allocation->foreign);
  const auto [entry, added] = indexes_.try_emplace(allocation->address, snapshot_.memory.size());
  if (added) snapshot_.memory.push_back({allocation->address, allocation->bytes});
  CheckAllocations(snapshot_.memory.size(), kMostAllocations);
  pointed_to_.insert(entry->second);
  return entry->second;
}

void Photographer::ReadParameter(const Message& parameter) {
  const size_t number = snapshot_.parameters.size();
  const std::string& bytes = snapshot_.parameters.emplace_back(parameter.at("bytes"));
  std::map<size_t, Message> maps;
  for (const Message& map : parameter.at("tensor_maps")) maps[map.at("at")] = map;
  uint64_t address = 0;
  for (size_t at = 0; at + sizeof address <= bytes.size(); at += sizeof address) {
    std::memcpy(&address, &bytes[at], sizeof address);
    if (maps.contains(at)) address = maps[at].at("address");
    if (!AddressTable::MayBeAddress(address)) continue;
    // Memory from another process or from a graph has passed no call that the library watches.
    if (table_.Find(address) == nullptr) {
      const Message found = Ask({{"do", "locate"}, {"address", address}});
      if (!found.is_null()) table_.Add(ReadAllocation(found));
    }
    const std::optional<size_t> memory = Reach(address);
    if (!memory) continue;
    Snapshot::Pointer& pointer = snapshot_.pointers.emplace_back(
        Snapshot::Pointer{number, at, *memory, address - snapshot_.memory[*memory].address});
    if (!maps.contains(at)) continue;
    pointer.map = ReadTensorMap(maps[at]);
    at += kTensorMapSize - sizeof address;
  }
}

std::map<size_t, std::string> Photographer::AddVariables(const std::string& cubin) {
  std::map<size_t, std::string> initial;
  const ElfFile module(cubin);
  for (const ModuleVariable& variable : ModuleVariables(module)) {
    if (variable.managed)
      throw Failed("its module has the managed variable {}", Demangle(variable.name).name);
    // The loader fills such a variable in a replay too, with addresses that suit that process.
    if (variable.set_by_loader) continue;
    const Message found = Ask({{"do", "variable"}, {"name", variable.name}});
    if (found.is_null()) continue;
    const AddressTable::Allocation allocation = ReadAllocation(found);
    table_.Add(allocation);
    const size_t index = indexes_[allocation.address] = snapshot_.memory.size();
    snapshot_.memory.push_back({allocation.address, allocation.bytes, variable.name});
    initial[index] = store_.Add(
        allocation.bytes,
        [&](uint64_t offset, std::span<std::byte> piece) {
          std::ranges::fill(piece, std::byte{});
          if (offset < variable.initial.size())
            variable.initial.copy(reinterpret_cast<char*>(piece.data()), piece.size(), offset);
        },
        true);
  }
  return initial;
}

std::string Photographer::Read(size_t index, bool after) {
  const Snapshot::Memory memory = snapshot_.memory[index];
  AddressTable::Sightings sightings;
  const auto read = [&](uint64_t offset, std::span<std::byte> piece) {
    Ask({{"do", "read"}, {"address", memory.address + offset}, {"bytes", piece.size()}});
    wire_.ReceiveBytes(piece);
    table_.Scan(piece, sightings);
  };
  const bool known = !read_before_.emplace(memory.address, memory.bytes).second;
  std::string path = store_.Add(memory.bytes, read, known || !memory.variable.empty());
  if (!sightings.AreAddresses()) return path;
  snapshot_.memory[index].holds_addresses = true;
  // The kernel can only have written pointers to what it could reach.
  for (const uint64_t target : after ? std::set<uint64_t>() : sightings.targets) Reach(target);
  return path;
}

// A variable that still has the module's own value needs no buffer.
void Photographer::DropUnchanged(const std::map<size_t, std::string>& initial) {
  std::vector<Snapshot::Memory> kept;
  std::vector<size_t> places;
  for (size_t i = 0; i < snapshot_.memory.size(); ++i) {
    Snapshot::Memory& memory = snapshot_.memory[i];
    places.push_back(kept.size());
    // A kernel that is given a variable's address reaches it as it would any buffer.
    if (pointed_to_.contains(i)) memory.variable.clear();
    if (memory.variable.empty() || memory.before != initial.at(i) || memory.after != memory.before)
      kept.push_back(std::move(memory));
  }
  for (Snapshot::Pointer& pointer : snapshot_.pointers) pointer.memory = places[pointer.memory];
  snapshot_.memory = std::move(kept);
  CheckAllocations(snapshot_.memory.size(), spec::kMaxItems);
}

Snapshot Photographer::Take(const Message& launch) {
  const Message begun = Ask({{"do", "begin"}});
  const Message& card = begun.at("card");
  snapshot_ = {.grid = launch.at("grid"),
               .block = launch.at("block"),
               .cluster = launch.at("cluster"),
               .shared_bytes = launch.at("shared_bytes"),
               .cooperative = launch.at("cooperative"),
               .registers = begun.at("registers"),
               .static_shared_bytes = begun.at("static_shared_bytes"),
               .carveout = begun.at("carveout"),
               .gpu_model = card.at("model"),
               .gpu_uuid = absl::BytesToHexString(card.at("uuid").get<std::string>()),
               .arch = card.at("arch")};
  table_ = {};
  indexes_.clear();
  pointed_to_.clear();
  for (const Message& allocation : begun.at("allocations")) table_.Add(ReadAllocation(allocation));
  const Message module = Ask({{"do", "module"}});
  const std::string cubin(module.get_binary().begin(), module.get_binary().end());
  if (!IsCubin(cubin)) throw Failed("CUPTI did not show its cubin");
  snapshot_.cubin = store_.AddCubin(cubin);
  const std::map<size_t, std::string> initial = AddVariables(cubin);
  for (const Message& parameter : begun.at("parameters")) ReadParameter(parameter);

  uint64_t bytes = 0;
  for (size_t i = 0; i < snapshot_.memory.size(); ++i) {
    bytes += snapshot_.memory[i].bytes;
    if (bytes > spec::kMaxBlobBytes / 2)
      throw Failed("it reaches more than the limit of {} GiB", spec::kMaxBlobBytes >> 31);
    std::string path = Read(i, false);  // This may move the list.
    snapshot_.memory[i].before = std::move(path);
  }
  Ask({{"do", "launch"}});
  for (size_t i = 0; i < snapshot_.memory.size(); ++i) snapshot_.memory[i].after = Read(i, true);
  DropUnchanged(initial);
  return std::move(snapshot_);
}

}  // namespace warpsweep::capture
