#pragma once

#include <string>

#include "core/element_type.h"
#include "kernels/family.h"

// Reads the options of a family's problem.
namespace warpsweep::declared {

OptionInfo OffsetOption();

// Does the work of Family::Normalize.
v1::Problem NormalProblem(const FamilyInfo& info, const v1::Problem& problem);

// Gives a declaration the options of a normalised problem.
struct Options {
  Options(const FamilyInfo& info, const v1::Problem& problem);

  const std::string& operator[](const char* name) const { return all.at(name); }

  bool pairs() const { return value.bytes > 0; }
  int widest() const { return std::max(item.bytes, value.bytes); }

  // Says whether the item type and the operator are a user's own, named ::Item and ::Op.
  bool custom() const { return all.contains("source"); }

  google::protobuf::Map<std::string, std::string> all;
  TypeInfo item;
  TypeInfo value;  // Without values, this is cub::NullType, of 0 bytes.
  TypeInfo offset;
};

}  // namespace warpsweep::declared
