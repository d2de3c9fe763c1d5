#include "formats/spec/npy.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "spec/data/encoding.h"
#include "spec/expression/expression.h"

namespace warpsweep::spec {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

// Lists the other spellings that numpy.dtype() has for each type code, on 64-bit Linux.
constexpr auto kNumpySpellings = std::to_array<std::pair<std::string_view, const char*>>({
    {"b1", "? bool bool_"},
    {"i1", "b int8 byte"},
    {"u1", "B uint8 ubyte"},
    {"i2", "h int16 short"},
    {"u2", "H uint16 ushort"},
    {"i4", "i int32 intc"},
    {"u4", "I uint32 uintc"},
    {"i8", "l q n p int64 int int_ intp long longlong"},
    {"u8", "L Q N P uint64 uint uintp ulong ulonglong"},
    {"f2", "e float16 half"},
    {"f4", "f float32 single"},
    {"f8", "d float64 float double"},
});

struct NpyHeader {
  std::string descr;
  bool fortran_order = false;
  std::vector<int64_t> shape;
};

Error Damaged() { return BadInput("it is no whole .npy file; save it again with numpy.save()"); }

// Rewrites a Python dictionary as a list of keys and values in turn, which the expression language
// can read. Drops comments, and what Python 2 adds to literals: the L of 2L and the u of u'shape'.
std::string DictionaryAsList(std::string_view text) {
  std::string list;
  char before = 0;  // Holds the last character outside a string that is not a space.
  for (size_t i = 0; i < text.size() && before != '}'; ++i) {
    const char c = text[i];
    const bool prefix =
        std::string_view("uUrR").find(c) != std::string_view::npos &&
        (text.substr(i + 1).starts_with('\'') || text.substr(i + 1).starts_with('"'));
    if (c == '\'' || c == '"') {
      const size_t end = std::min(text.find(c, i + 1), text.size());
      list += text.substr(i, end + 1 - i);
      i = end;
    } else if (c == '#') {
      i = std::min(text.find('\n', i), text.size());
    } else if (!prefix && !(c == 'L' && absl::ascii_isdigit(before))) {
      list += c == '{' ? '[' : (c == '}' ? ']' : (c == ':' ? ',' : c));
    }
    if (!absl::ascii_isspace(c)) before = c;
  }
  return list;
}

NpyHeader ParseNpyHeader(std::string_view text) {
  try {
    const Object list = Expression(DictionaryAsList(text), {}).Evaluate();
    std::map<std::string, Object> fields;
    for (size_t i = 1; i < list.AsList().size(); i += 2)
      fields[list.AsList()[i - 1].AsString()] = list.AsList()[i];
    NpyHeader header{.fortran_order = fields["fortran_order"].IsTrue()};
    for (const Object& side : fields["shape"].AsList()) header.shape.push_back(side.AsInt());
    if (fields["descr"].kind() != Object::Kind::kList) header.descr = fields["descr"].AsString();
    return header;
  } catch (const Error&) {
    throw BadInput(
        "its header {} is not a dictionary of descr, fortran_order and shape; save it again with "
        "numpy.save()",
        Quote(Trim(text)));
  }
}

// `descr` is empty for an array of records.
v1::ElementType FindNumpyType(const std::string& descr) {
  if (descr.empty()) throw BadInput("it holds records; save each field as a plain array");
  std::string code = descr.substr(descr.find_first_of("<>=|") == 0 ? 1 : 0);
  for (const auto& [proper, others] : kNumpySpellings) {
    const std::vector<std::string> spellings = absl::StrSplit(others, ' ');
    if (std::ranges::count(spellings, code) > 0) code = proper;
  }
  for (int type = 1; type <= v1::ElementType_MAX && !code.empty(); ++type) {
    const auto known = static_cast<v1::ElementType>(type);
    if (Describe(known).numpy == code) return known;
  }
  throw BadInput("its type {} is not one of a buffer's; convert it with astype() or view()",
                 Quote(descr));
}

uint64_t ArrayBytes(const std::vector<int64_t>& shape, uint64_t width) {
  uint64_t size = width;
  for (const int64_t side : shape) {
    if (side < 0 || __builtin_mul_overflow(size, side, &size)) throw Damaged();
  }
  return size;
}

}  // namespace

bool IsNpy(std::string_view bytes) { return bytes.starts_with(kMagic); }

NpyArray FindNpyArray(std::string_view head, uint64_t file_bytes) {
  if (!IsNpy(head) || head.size() < 12) throw Damaged();
  const size_t start = head[6] == 1 ? 10 : 12;
  uint32_t length = 0;
  std::memcpy(&length, &head[8], start - 8);
  if (start + length > head.size()) throw Damaged();
  const NpyHeader header = ParseNpyHeader(head.substr(start, length));
  const v1::ElementType type = FindNumpyType(header.descr);
  const size_t width = Describe(type).bytes;
  const uint64_t size = ArrayBytes(header.shape, width);
  if (size > file_bytes - start - length) throw Damaged();
  if (header.fortran_order &&
      std::ranges::count_if(header.shape, [](int64_t side) { return side > 1; }) > 1) {
    throw BadInput("it is in Fortran order; save ascontiguousarray(a), or a.T to keep that order");
  }
  return {type, start + length, size, header.descr[0] == '>'};
}

}  // namespace warpsweep::spec
