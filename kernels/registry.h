#pragma once

#include <string>
#include <vector>

#include "core/error.h"
#include "kernels/family.h"

namespace warpsweep {

// Several may share a name, if they take different values of the option `op`.
const std::vector<const Family*>& Families();

// Finds the first family of a name, ignoring case. Returns null if there is none. Families live as
// long as the program.
const Family* FindFamily(const std::string& kernel);

// Returns whether an earlier family has the same name, so that only `op` tells the two apart.
bool IsKnownByOp(const Family& family);

// Finds the family of a problem that a user asks for. Also returns null for a user's own kernel,
// whatever it is called.
const Family* FindFamily(const v1::Problem& problem);

// Does the same for a stored or recorded problem, which has all its options. Returns null for
// another tool's kernel that only shares a family's name.
const Family* StoredFamily(const v1::Problem& problem);

// Returns whether a name can mean only a family. The names of families that came after release 0.1
// may also be those of users' kernels, which keep them.
bool ReservesName(const std::string& kernel);

enum class KernelKind : uint8_t {
  kFamily,
  kSpec,  // The kernel is a user's own.
  // The kernel is another tool's, known only from recordings.
  kRecorded,
};

KernelKind KindOf(const v1::Problem& problem);

// Returns the bad-input error for a name that is not a family's.
Error UnknownKernel(const std::string& kernel);

// These work like FindFamily, but throw UnknownKernel.
const Family& GetFamily(const std::string& kernel);
const Family& GetFamily(const v1::Problem& problem);

}  // namespace warpsweep
