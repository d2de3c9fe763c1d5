#pragma once

// The dispatch and the compiled kernels share these types.
namespace warpsweep::declared::topk {

struct Shape {
  int threads;
  int items;
  int bits_per_pass;
  int counter_bytes;
  int kth_key_offset;  // This is an offset within the counter.
};

// These have the bytes of CUB's extract_bin_op_t and identify_candidates_op_t, for any arithmetic
// key.
struct ExtractBin {
  int pass;
  int start_bit;
  unsigned mask;
};

struct IdentifyCandidates {
  const void* kth_key_bits;
  int start_bit;
};

}  // namespace warpsweep::declared::topk
