#pragma once

// The harness, the reference's kernels and the launchers share these definitions.
namespace warpsweep::declared {

// Outputs hold this in every byte before a checked call.
inline constexpr unsigned char kPoison = 0xa5;

// Small checks have these sizes. No tile divides the first two, and the third is less than any
// tile.
inline constexpr unsigned long long kUnevenSize = 1000003;
inline constexpr unsigned long long kOtherUnevenSize = 1000005;
inline constexpr unsigned long long kTinySize = 29;
inline constexpr unsigned long long kEvenSize = 1 << 19;

// A key's bits are each 1 with a chance in these steps. Half of them give full entropy.
inline constexpr unsigned kChanceSteps = 256;

// These number the built-in operators of a reduce or a scan.
inline constexpr unsigned long long kSum = 0;
inline constexpr unsigned long long kMinimum = 1;
inline constexpr unsigned long long kMaximum = 2;

// A user's own item type may have so many bytes.
inline constexpr int kMaxItemBytes = 128;

// A share, such as that of the items which are selected, is counted in these steps.
inline constexpr unsigned long long kWholeShare = 1024;

// These say how the lengths of segments vary, in the order of the axis `mix`.
inline constexpr unsigned long long kEqualLengths = 0;
inline constexpr unsigned long long kUniformLengths = 1;
inline constexpr unsigned long long kHeavyTailedLengths = 2;

// Both members are 0 before a check, and after one that passes.
struct Findings {
  static constexpr int kIndexBits = 56;

  // Holds the complement of the first place that is wrong: a buffer's number, and then an index.
  unsigned long long wrong;
  unsigned long long balance;
};

// A variant's entry function takes a pointer to this, and returns a cudaError_t.
struct Invocation {
  const void* data;  // Points to the family's `Data`.
  void* stream;
  void* storage;
  unsigned long long storage_bytes;
  // The call sets this to the temporary storage that it asked for. It does nothing if that is more
  // than there is.
  unsigned long long wanted_bytes;
};

}  // namespace warpsweep::declared
