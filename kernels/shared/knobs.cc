#include "kernels/shared/knobs.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

namespace warpsweep::declared {
namespace {

constexpr int kLongestDelay = 100'000;
constexpr int kMatchRank = 2;

// The parameter `dcid` indexes these members of cub::LookbackDelayAlgorithm.
constexpr std::array kDelayAlgorithms{"no_delay",
                                      "fixed_delay",
                                      "exponential_backoff",
                                      "exponential_backoff_jitter",
                                      "exponential_backoff_jitter_window",
                                      "exponential_backon_jitter_window",
                                      "exponential_backon_jitter",
                                      "exponential_backon"};

std::vector<Field> Fields(const std::vector<std::string>& paths, const std::string& member = "",
                          const std::vector<std::string>& choices = {}) {
  std::vector<Field> fields;
  for (const std::string& path : paths) fields.push_back({path + member, choices});
  return fields;
}

}  // namespace

Knob Threads(std::string range, const std::vector<std::string>& paths) {
  return {{"tpb", std::move(range), 32, 1024, "threads per block"}, Fields(paths), 32};
}

Knob Items(int item_bytes) {
  return Items(item_bytes < 4 ? "7:48:1" : item_bytes == 4 ? "7:24:1" : "3:20:1");
}

Knob Items(std::string range, std::string path) {
  return {{"ipt", std::move(range), 1, 128, "items per thread"}, {{std::move(path)}}};
}

Knob Choice(std::string name, std::string description, std::vector<Field> fields) {
  const auto last = static_cast<int>(fields.front().choices.size()) - 1;
  return {{std::move(name), "0:" + std::to_string(last) + ":1", 0, last, std::move(description)},
          std::move(fields)};
}

Knob Optional(Knob knob) {
  knob.info.optional = true;
  return knob;
}

Knob Optional(ParameterInfo info, std::string path) {
  Knob knob = Optional({std::move(info), {{std::move(path)}}});
  knob.applies = [name = knob.info.name](const Values& values) { return values[name] != 0; };
  return knob;
}

Tile FitTile(int threads, int items, int item_bytes) {
  return {std::min(threads, (kMaxSharedBytes / (item_bytes * items) + 31) / 32 * 32), items};
}

std::vector<Knob> NominalTile(const Scaling& scaled, const std::string& below, int item_bytes) {
  const auto tile = [=](const Values& values) { return scaled(values["tpb"], values["ipt"]); };
  return {{.info = {"ipt", "7:24:1", 1, 128, "items per thread, nominal for 4-byte items"},
           .fields = {{below + "items_per_thread"}},
           .effective = [=](const Values& values) { return tile(values).items; },
           .nominal = fmt::format("policy.{}items_per_thread * {} / 4", below, item_bytes)},
          {.info = {"tpb", "128:1024:32", 32, 1024, "threads per block, nominal for 4-byte items"},
           .fields = {{below + "threads_per_block"}},
           .effective = [=](const Values& values) { return tile(values).threads; }}};
}

std::vector<Knob> Joined(std::vector<Knob> first, const std::vector<Knob>& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

Knob Switch(std::string name, std::string description, const std::vector<std::string>& paths) {
  return Choice(std::move(name), std::move(description), Fields(paths, "", {"false", "true"}));
}

Knob Transposed(bool stores, const std::string& below) {
  std::vector<Field> fields{
      {below + "load_algorithm", {"cub::BLOCK_LOAD_DIRECT", "cub::BLOCK_LOAD_WARP_TRANSPOSE"}}};
  if (stores) {
    fields.push_back({below + "store_algorithm",
                      {"cub::BLOCK_STORE_DIRECT", "cub::BLOCK_STORE_WARP_TRANSPOSE"}});
  }
  return Choice("trp", stores ? "1: warp-transposed loads and stores" : "1: warp-transposed loads",
                fields);
}

Knob LoadModifier(bool read_only, const std::string& below) {
  Field field{below + "load_modifier", {"cub::LOAD_DEFAULT", "cub::LOAD_CA"}};
  if (read_only) field.choices.emplace_back("cub::LOAD_LDG");
  return Choice("ld", read_only ? "LOAD_DEFAULT, CA or LDG" : "1: LOAD_CA", {field});
}

Knob VectorSize(const std::string& path) {
  return Choice("ipv", "log2 of the items per vector load", {{path, {"1", "2", "4"}}});
}

std::vector<Knob> WithDelays(std::vector<Knob> knobs, const std::vector<std::string>& paths) {
  std::vector<std::string> kinds;
  for (const char* kind : kDelayAlgorithms)
    kinds.push_back(std::string("cub::LookbackDelayAlgorithm::") + kind);
  knobs.push_back(
      {.info = {"ns", "0:2048:4", 0, kLongestDelay, "delay between polls, in nanoseconds", true},
       .fields = Fields(paths, ".delay"),
       .applies = [](const Values& values) { return values["dcid"] != 0; }});
  knobs.push_back(Choice("dcid", "delay algorithm", Fields(paths, ".kind", kinds)));
  knobs.push_back(
      {{"l2w", "0:1200:5", 0, kLongestDelay, "delay before the first poll, in nanoseconds", true},
       Fields(paths, ".l2_write_latency")});
  return knobs;
}

std::vector<Knob> LookbackKnobs(int item_bytes, bool stores) {
  return WithDelays({Items(item_bytes), Threads(), Transposed(stores), LoadModifier(false)});
}

Knob RadixBits(const std::string& below) {
  return {{"bits", "4:8:1", 4, 8, "key bits per pass"}, {{below + "radix_bits"}}};
}

Knob RankAlgorithm(const std::string& below) {
  return Choice("ra", "ranking: RADIX_RANK_MEMOIZE, BASIC or MATCH",
                {{below + "rank_algorithm",
                  {"cub::RADIX_RANK_MEMOIZE", "cub::RADIX_RANK_BASIC", "cub::RADIX_RANK_MATCH"}}});
}

bool TileFits(int threads, int items, int item_bytes, int spare) {
  const int tile = threads * items;
  return (tile + tile / 32) * item_bytes + spare <= kMaxSharedBytes;
}

Rule TileOf(int item_bytes) {
  return [=](const Values& values) { return TileFits(values["tpb"], values["ipt"], item_bytes); };
}

int RankCounterBytes(const Values& values) { return ((2 << values["bits"]) + 4) * values["tpb"]; }

bool RadixPassFits(const Values& values, int item_bytes) {
  const int threads = values["tpb"];
  const int digits = 1 << values["bits"];
  // The upsweep gives each thread a byte for each digit. Ranking gives it two, or with MATCH gives
  // each warp four.
  const int ranking =
      values["ra"] == kMatchRank ? 4 * digits * (threads / 32 + 1) : RankCounterBytes(values);
  const int spare = 8 * digits + 512;
  return std::max(digits * threads, ranking) + spare <= kMaxSharedBytes &&
         TileFits(threads, values["ipt"], item_bytes, spare);
}

int TransposedBytes(Tile tile, int item_bytes) {
  const int items = tile.threads * tile.items;
  const bool padded = tile.items > 4 && std::has_single_bit(static_cast<unsigned>(tile.items));
  return (items + (padded ? items / 32 : 0)) * item_bytes;
}

int PairBytes(int first, int second) { return 2 * std::max(first, second); }

}  // namespace warpsweep::declared
