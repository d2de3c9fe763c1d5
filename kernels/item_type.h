#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warpsweep {

// A value of the option `type`.
struct ItemType {
  enum class Kind : uint8_t { kInteger, kFloating, kCustom };

  const char* name;      // "i32"
  const char* c_name;    // "int"
  const char* std_name;  // "std::int32_t"
  int bytes;
  Kind kind;
  const char* header = "";  // That declares it.

  bool floating() const { return kind == Kind::kFloating; }
};

// Throws for an unknown name.
ItemType FindItemType(const std::string& name);

// The default comes first.
std::vector<std::string> ItemTypeNames();

}  // namespace warpsweep
