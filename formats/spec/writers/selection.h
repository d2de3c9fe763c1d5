#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/space/shapes.h"
#include "core/space/value.h"

// Writes the part of a header that chooses a variant for a GPU and a shape.
namespace warpsweep {

// Returns a C++ name that is no keyword, and none of the header's own names.
std::string ToIdentifier(std::string name);

// Returns `text` between lines that put the macros of these names aside and bring them back.
std::string WithoutMacros(const std::vector<std::string>& names, const std::string& text);

// The members of a generated struct. Each has a type that holds all the values that it was shown.
class Members {
 public:
  void Add(const std::string& name, const Value& value);
  void MakeReal(const std::string& name);

  // Returns the member's name in code, its type, and a value spelt for it.
  std::string Identifier(const std::string& name) const;
  std::string TypeName(const std::string& name) const;
  std::string Literal(const std::string& name, const Value& value) const;

  bool IsNumber(const std::string& name) const;
  bool IsString(const std::string& name) const { return types_.at(name) == Type::kString; }
  std::vector<std::string> Names() const;

 private:
  // Each type can stand for the types before it.
  enum class Type : uint8_t { kBool, kInt, kLong, kDouble, kString };

  std::map<std::string, Type> types_;
};

// Numbers the distinct variants of some answers, and writes the functions that choose among them.
class Selection {
 public:
  // `answers` is as for FormatHeader, and must outlive the selection. `axes` are those of a shape.
  // `examples` are workloads whose values a Shape must be able to hold, besides the tuned ones.
  Selection(const std::vector<v1::Answer>& answers, std::vector<std::string> axes,
            const std::vector<Workload>& examples = {});

  // Returns the declarations of Params, Shape, Select, SelectAt and what they need. With `nearest`,
  // a shape that was not tuned gets the winner of the nearest one that was.
  std::string Code(bool nearest) const;

  // Returns the number that detail::Choose gives for a result's variant. The base's is 0.
  size_t NumberOf(const v1::Answer& answer, const v1::Result& result) const;

  // Returns the condition that the variable `shape` has these values, which may include `elements`.
  std::string Condition(const Shape& values) const;

  // Returns the expression for an axis of the variable `shape`.
  std::string Axis(const std::string& name) const;

  // Returns the names of Shape's members, which a user's macros must not replace.
  std::vector<std::string> MemberNames() const;

  // Returns the winners that SelectAt chooses among on one model.
  std::vector<v1::ShapeWinner> Table(const v1::Answer& answer) const;

 private:
  std::string Values(const v1::Answer& answer, const v1::Result& result) const;
  std::string Structs() const;
  std::string FindModel() const;
  std::string Branches(const std::function<std::string(const v1::Answer&)>& body) const;
  std::string ByShape(const v1::Answer& answer, bool nearest) const;
  std::string MoveToNearest(const std::vector<v1::ShapeWinner>& table) const;

  const std::vector<v1::Answer>& answers_;
  std::vector<std::string> axes_;
  Members parameters_;
  Members shape_;
  std::vector<std::string> variants_;  // Holds each variant's values as C++. The base is first.
};

}  // namespace warpsweep
