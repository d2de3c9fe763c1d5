#pragma once

#include "kernels/shared/declaration.h"

// Holds the knobs that several of CUB's policies have, under CCCL's names for them, and the rules
// for what fits in shared memory.
namespace warpsweep::declared {

// A block may use this much static shared memory on every architecture.
inline constexpr int kMaxSharedBytes = 48 * 1024;

struct Tile {
  int threads;
  int items;
};

// Cuts the threads to about the number whose items fill shared memory, as CUB's scaling does.
Tile FitTile(int threads, int items, int item_bytes);

// Returns `ipt` and `tpb` as CCCL's benchmarks have them: nominal for 4-byte items, and scaled for
// others. A thread gets about `ipt` * 4 / `item_bytes` items.
using Scaling = std::function<Tile(int threads, int items)>;
std::vector<Knob> NominalTile(const Scaling& scaled, const std::string& below, int item_bytes);

std::vector<Knob> Joined(std::vector<Knob> first, const std::vector<Knob>& rest);

// Makes a knob one that is searched only on request.
Knob Optional(Knob knob);

// Returns an optional knob whose value 0 leaves a field as it is.
Knob Optional(ParameterInfo info, std::string path);

// The parameter `tpb`, for whole warps.
Knob Threads(std::string range = "128:1024:32",
             const std::vector<std::string>& paths = {"threads_per_block"});

// The parameter `ipt`. Its range is CCCL's 7 to 24 for items of 4 bytes, and scaled for others.
Knob Items(int item_bytes);
Knob Items(std::string range, std::string path = "items_per_thread");

// The parameter `trp`, for the loads and, with `stores`, the stores too.
Knob Transposed(bool stores = false, const std::string& below = "");

// The parameter `ld`. LOAD_LDG is no choice for a kernel that may write what it reads.
Knob LoadModifier(bool read_only, const std::string& below = "");

// The parameter `ipv`.
Knob VectorSize(const std::string& path = "vec_size");

// Makes a parameter whose values number the choices.
Knob Choice(std::string name, std::string description, std::vector<Field> fields);

Knob Switch(std::string name, std::string description, const std::vector<std::string>& paths);

// Appends `ns`, `dcid` and `l2w` for the named LookbackDelayPolicy fields.
std::vector<Knob> WithDelays(std::vector<Knob> knobs,
                             const std::vector<std::string>& paths = {"lookback_delay"});

// Returns `ipt`, `tpb`, `trp`, `ld` and the delays, which most look-back policies have.
std::vector<Knob> LookbackKnobs(int item_bytes, bool stores = false);

// Returns the parameters `bits` and `ra` of a radix sort's pass.
Knob RadixBits(const std::string& below);
Knob RankAlgorithm(const std::string& below);

// Returns whether a block's items fit in shared memory, with CUB's padding and `spare` bytes more.
bool TileFits(int threads, int items, int item_bytes, int spare = 1024);

// Requires TileFits of `tpb` and `ipt`.
Rule TileOf(int item_bytes);

// Returns the shared memory in which BASIC or MEMOIZE ranks `bits` with `tpb` threads.
int RankCounterBytes(const Values& values);

// Returns whether the counters of `tpb`, `bits` and `ra`, and the tile of `ipt`, each fit.
bool RadixPassFits(const Values& values, int item_bytes);

// Returns the shared memory in which BlockExchange transposes a tile, with its padding.
int TransposedBytes(Tile tile, int item_bytes);

// Returns the size of a struct of two such numbers.
int PairBytes(int first, int second);

}  // namespace warpsweep::declared
