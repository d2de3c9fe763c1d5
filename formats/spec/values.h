#pragma once

#include <string>
#include <vector>

#include "formats/spec/entry.h"
#include "spec/values.h"
#include "warpsweep/v1/spec.pb.h"

// The values of parameters and axes, as files spell them.
namespace warpsweep::spec {

// Of a list, a single value, a range such as "1:8:1" or "32,64", or an expression that gives a
// list.
Object::List ReadValues(const Entry& entry);

// A string that starts with a digit and is a size, such as "2^20", becomes that number.
Object ReadValue(const Entry& entry);

// Also sets `real`.
void SetValues(const Object::List& values, v1::SpecParameter& parameter);

v1::SpecText MakeText(const std::string& text, const std::string& where);

// A spec's name, made of a file's or a kernel's.
std::string ToSpecName(std::string_view text);

}  // namespace warpsweep::spec
