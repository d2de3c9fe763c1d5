#pragma once

#include <optional>
#include <string>
#include <vector>

#include "capture/describe/formula.h"
#include "capture/describe/names.h"
#include "capture/describe/source_finder.h"
#include "capture/snapshot.h"

namespace warpsweep::capture {

// Describes one of a snapshot's memories as a spec's buffer.
struct BufferPlan {
  enum class Check : uint8_t { kAgainstProgram, kAgainstItself, kNone };

  std::string name;
  v1::ElementType type = v1::ELEMENT_TYPE_U8;
  std::string remark;  // Says why the type is a guess, or the tolerance is not the usual.
  v1::BufferRole role = v1::BUFFER_ROLE_IN;
  bool may_be_written = false;  // An argument points to it, and not as const.
  Check check = Check::kAgainstProgram;
  std::optional<double> tolerance;  // If this is absent, the type's default applies.
};

// Holds the arguments of like launches, as a spec states them.
struct Arguments {
  std::vector<std::string> items;  // These are TOML values, one for each parameter.
  std::string scalars;             // These are the lines of [scalars].
  std::vector<BufferPlan> buffers;
  std::vector<Quantity> sizes;  // Lists the whole numbers that a grid may depend on.
};

// Returns whether one spec can hold both launches.
bool AreAlike(const Snapshot& one, const Snapshot& other);

// `source` is null for a kernel without one.
Arguments DescribeArguments(const std::string& symbol, const std::vector<Snapshot>& launches,
                            const Source* source, Names& names);

}  // namespace warpsweep::capture
