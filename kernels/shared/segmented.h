#pragma once

#include "kernels/shared/declaration.h"

// Holds what the families with segments share. Their winners are kept by the mean length of a
// segment, and by a bound on the longest.
namespace warpsweep::declared {

// Adds the axes `length`, `spread` and `mix`, and the sizes and audits that suit them.
// `with_cliffs` is for policies whose speed jumps at some length. Their search must see both ends
// of the lengths that a winner serves, or the audit would drop all its finalists.
FamilyInfo Segmented(FamilyInfo info, bool with_cliffs = false);

uint64_t SegmentsIn(const Workload& workload);

// Adds what segments.cuh needs: its scalars, and the buffer `offsets`, which has one more entry
// than there are segments. Also adds the argument `segments`.
Declaration WithSegments(Declaration declaration, bool passes_offsets = true);

// Adds the buffers and scalars of a segmented sort, for sorted_segments.cuh.
Declaration WithSortedSegments(Declaration declaration, const Options& options);

// Returns a sort's arguments from the keys to the offsets' ends.
std::string SortArguments(const Options& options);

}  // namespace warpsweep::declared
