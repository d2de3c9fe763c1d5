#include "kernels/item_type.h"

#include <array>

#include "core/error.h"
#include "core/text.h"

namespace warpsweep {
namespace {

using enum ItemType::Kind;

constexpr std::array<ItemType, 12> kTypes{{
    {"i32", "int", "std::int32_t", 4, kInteger},
    {"i8", "signed char", "std::int8_t", 1, kInteger},
    {"i16", "short", "std::int16_t", 2, kInteger},
    {"i64", "long", "std::int64_t", 8, kInteger},
    {"u8", "unsigned char", "std::uint8_t", 1, kInteger},
    {"u16", "unsigned short", "std::uint16_t", 2, kInteger},
    {"u32", "unsigned", "std::uint32_t", 4, kInteger},
    {"u64", "unsigned long", "std::uint64_t", 8, kInteger},
    {"f16", "__half", "__half", 2, kFloating, "cuda_fp16.h"},
    {"bf16", "__nv_bfloat16", "__nv_bfloat16", 2, kFloating, "cuda_bf16.h"},
    {"f32", "float", "float", 4, kFloating},
    {"f64", "double", "double", 8, kFloating},
}};

}  // namespace

ItemType FindItemType(const std::string& name) {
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
