#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warpsweep {

// A value of the option `type`.
struct ItemType {
  enum class Id : uint8_t { kI8, kI16, kI32, kI64, kF32, kF64 };

  Id id;
  const char* name;    // "i32"
  const char* c_name;  // "int"
  int bytes;
  bool floating;
};

// Throws for an unknown name.
const ItemType& FindItemType(const std::string& name);

// The default comes first.
std::vector<std::string> ItemTypeNames();

}  // namespace warpsweep
