#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/element_type.h"
#include "spec/expression/object.h"

namespace warpsweep::spec {

// Both overloads write `count` elements. For an integer type they drop any fraction, and throw bad
// input for a number that does not fit.
void Store(const TypeInfo& type, const int64_t* numbers, size_t count, std::byte* out);
void Store(const TypeInfo& type, const double* numbers, size_t count, std::byte* out);

// Returns the bytes of one number. For an integer type the number must be whole.
std::string Encode(const TypeInfo& type, const Object& number);

}  // namespace warpsweep::spec
