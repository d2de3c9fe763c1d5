#include "kernels/item_type.h"

#include <array>

#include "core/error.h"
#include "core/text.h"

namespace warpsweep {
namespace {

using enum ItemType::Id;

constexpr std::array<ItemType, 6> kTypes{{
    {kI32, "i32", "int", 4, false},
    {kI8, "i8", "signed char", 1, false},
    {kI16, "i16", "short", 2, false},
    {kI64, "i64", "long", 8, false},
    {kF32, "f32", "float", 4, true},
    {kF64, "f64", "double", 8, true},
}};

}  // namespace

const ItemType& FindItemType(const std::string& name) {
  for (const ItemType& type : kTypes) {
    if (name == type.name) return type;
  }
  throw BadInput("unknown type {}; {}", Quote(name), Suggest(name, ItemTypeNames()));
}

std::vector<std::string> ItemTypeNames() {
  std::vector<std::string> names;
  names.reserve(kTypes.size());
  for (const ItemType& type : kTypes) names.emplace_back(type.name);
  return names;
}

}  // namespace warpsweep
