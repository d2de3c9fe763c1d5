#include "capture/describe/arguments.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "capture/describe/toml_text.h"
#include "capture/symbol.h"
#include "core/element_type.h"
#include "spec/code/kernel_sites.h"

namespace warpsweep::capture {
namespace {

using MaybeType = std::optional<v1::ElementType>;

// Describes a parameter, a member of one, or some bytes of one.
struct Field {
  std::string key;  // This is a member's name or offset.
  std::string name;
  size_t at = 0;
  size_t bytes = 0;
  MaybeType number;
  MaybeType pointee;
  bool read_only = false;
};

// Takes a C++ type, and gives a vector's element type for a vector such as float4.
MaybeType ElementOf(const std::string& spelt) {
  std::string type = Trim(absl::StrReplaceAll(spelt, {{" const", ""}, {" volatile", ""}}));
  static const std::map<std::string, const char*> kOthers{
      {"char", "i8"},  {"unsigned int", "u32"}, {"long long", "i64"}, {"unsigned long long", "u64"},
      {"uchar", "u8"}, {"ushort", "u16"},       {"uint", "u32"},      {"half", "f16"},
      {"Half", "f16"}, {"BFloat16", "bf16"},    {"half_t", "f16"},    {"bfloat16_t", "bf16"}};
  if (type.find('<') == std::string::npos) type.erase(0, type.rfind(':') + 1);
  for (const std::string& name : {type, type.substr(0, std::max<size_t>(type.size(), 1) - 1)}) {
    if (kOthers.contains(name)) return FindType(kOthers.at(name));
    for (int t = 1; t <= v1::ElementType_MAX; ++t) {
      const auto each = static_cast<v1::ElementType>(t);
      if (name == Describe(each).c_name) return each;
    }
    if (type.find_last_of("234") + 1 != type.size()) break;
  }
  return std::nullopt;
}

void ApplyLayout(const v1::ParameterLayout& layout, Field& field) {
  field.number = FindType(layout.type());
  if (!layout.pointee().empty()) field.pointee = FindType(layout.pointee());
  field.read_only = layout.read_only();
}

v1::ElementType WholeType(size_t bytes) { return FindType(fmt::format("i{}", 8 * bytes)).value(); }

// Returns nullopt for a number that an expression cannot spell exactly.
std::optional<std::string> NumberText(std::string_view bytes, v1::ElementType type) {
  const TypeInfo& info = Describe(type);
  if (info.floating()) {
    float narrow = 0;
    double wide = 0;
    bytes.copy(
        bytes.size() == 4 ? reinterpret_cast<char*>(&narrow) : reinterpret_cast<char*>(&wide), 8);
    if (bytes.size() < 4 || !std::isfinite(narrow) || !std::isfinite(wide)) return std::nullopt;
    return bytes.size() == 4 ? fmt::format("{:#}", narrow) : fmt::format("{:#}", wide);
  }
  int64_t whole = info.min < 0 && (bytes.back() & 0x80) != 0 ? -1 : 0;
  bytes.copy(reinterpret_cast<char*>(&whole), sizeof whole);
  if (whole < info.min || whole > info.max || whole == INT64_MIN) return std::nullopt;
  return std::to_string(whole);
}

class ArgumentWriter {
 public:
  ArgumentWriter(const std::string& symbol, const std::vector<Snapshot>& launches,
                 const Source* source, Names& names)
      : symbol_(Demangle(symbol)),
        launches_(launches),
        first_(launches.front()),
        source_(source),
        names_(names) {}

  Arguments Run() {
    out_.buffers.resize(first_.memory.size());
    std::vector<std::vector<Field>> fields;
    for (size_t p = 0; p < first_.parameters.size(); ++p) fields.push_back(FieldsOf(p));
    std::vector<std::vector<std::pair<size_t, Field>>> users(first_.memory.size());
    for (size_t i = 0; i < first_.pointers.size(); ++i) {
      const Snapshot::Pointer& pointer = first_.pointers[i];
      users[pointer.memory].emplace_back(
          i, *std::ranges::find(fields[pointer.parameter], pointer.at, &Field::at));
    }
    for (size_t m = 0; m < users.size(); ++m) PlanBuffer(m, users[m]);
    for (size_t p = 0; p < fields.size(); ++p) out_.items.push_back(ItemOf(p, fields[p]));
    return std::move(out_);
  }

 private:
  template <typename Read>
  auto Each(const Read& read) const {
    std::vector<decltype(read(first_))> values;
    for (const Snapshot& launch : launches_) values.push_back(read(launch));
    return values;
  }

  const Snapshot::Pointer* PointerAt(size_t parameter, size_t at) const {
    const auto found = std::ranges::find_if(first_.pointers, [&](const Snapshot::Pointer& pointer) {
      return pointer.parameter == parameter && pointer.at == at;
    });
    return found == first_.pointers.end() ? nullptr : &*found;
  }

  static size_t BytesOf(const Snapshot::Pointer& pointer) { return pointer.map ? 128 : 8; }

  // Returns the field's number in each launch, or nothing if one of them cannot be spelt.
  std::vector<std::string> Numbers(size_t parameter, const Field& field) const {
    std::vector<std::string> numbers;
    for (const Snapshot& launch : launches_) {
      const auto text =
          NumberText(std::string_view(launch.parameters[parameter]).substr(field.at, field.bytes),
                     *field.number);
      if (!text) return {};
      numbers.push_back(*text);
    }
    return numbers;
  }

  // Whether the field is one pointer or one number. Bytes of no known type become a whole number.
  bool Settle(size_t parameter, Field& field) const {
    if (const Snapshot::Pointer* pointer = PointerAt(parameter, field.at))
      return BytesOf(*pointer) == field.bytes;
    if (!std::has_single_bit(field.bytes) || field.bytes > 8) return false;
    if (!field.number || std::cmp_not_equal(Describe(*field.number).bytes, field.bytes))
      field.number = WholeType(field.bytes);
    return !Numbers(parameter, field).empty();
  }

  Field WholeParameter(size_t p) const {
    Field field{.name = fmt::format("arg{}", p + 1), .bytes = first_.parameters[p].size()};
    if (symbol_.parameter_types.size() == first_.parameters.size()) {
      const std::string& type = symbol_.parameter_types[p];
      const size_t star = type.rfind('*');
      (star == std::string::npos ? field.number : field.pointee) = ElementOf(type.substr(0, star));
      field.read_only = type.substr(0, star).ends_with(" const");
    }
    if (source_ == nullptr) return field;
    ApplyLayout(source_->layouts[p], field);
    const auto& declared = source_->facts.parameters;
    if (declared.size() == first_.parameters.size() && !declared[p].name.empty())
      field.name = declared[p].name;
    return field;
  }

  std::vector<Field> MembersOf(size_t p) const {
    std::vector<Field> members;
    for (int m = 0; source_ != nullptr && m < source_->layouts[p].members_size(); ++m) {
      const v1::ParameterLayout& layout = source_->layouts[p].members(m);
      Field& member = members.emplace_back(
          Field{layout.path(), layout.path(), layout.offset(), layout.bytes()});
      const auto& declared = source_->facts.parameters[p].members;
      const auto own =
          std::ranges::find(declared, layout.path(), [](const auto& each) { return each.first; });
      if (own != declared.end()) member.pointee = ElementOf(own->second);
      ApplyLayout(layout, member);
    }
    return members;
  }

  // Cuts a parameter into its pointers and words. Members that fit give them their names and types.
  std::vector<Field> Pieces(size_t p, const Field& whole, const std::vector<Field>& members) const {
    std::vector<Field> pieces;
    for (size_t at = 0; at < whole.bytes; at += pieces.back().bytes) {
      const auto member = std::ranges::find(members, at, &Field::at);
      Field& piece = pieces.emplace_back(member != members.end() ? *member : Field());
      if (member == members.end() || !Settle(p, piece)) {
        const Snapshot::Pointer* pointer = PointerAt(p, at);
        piece = {.name = pointer != nullptr ? fmt::format("{}_{}", whole.name, at) : "",
                 .at = at,
                 .bytes = pointer != nullptr                     ? BytesOf(*pointer)
                          : at % 4 == 0 && at + 4 <= whole.bytes ? 4U
                                                                 : 1U};
        Settle(p, piece);
      }
      piece.key = std::to_string(at);
    }
    return pieces;
  }

  std::vector<Field> FieldsOf(size_t p) const {
    Field whole = WholeParameter(p);
    std::vector<Field> members = MembersOf(p);
    if (members.empty() && Settle(p, whole)) return {whole};
    const auto has_member = [&](const Snapshot::Pointer& pointer) {
      return pointer.parameter != p || std::ranges::count(members, pointer.at, &Field::at) > 0;
    };
    const auto is_plain = [&](Field& member) { return Settle(p, member); };
    if (!members.empty() && std::ranges::all_of(members, is_plain) &&
        std::ranges::all_of(first_.pointers, has_member))
      return members;
    return Pieces(p, whole, members);
  }

  // `users` pairs the index of each pointer into the memory with its field.
  MaybeType TypeOf(size_t m, const std::vector<std::pair<size_t, Field>>& users) const {
    MaybeType type;
    for (const auto& [index, field] : users) {
      const auto& map = first_.pointers[index].map;
      if (map) return map->type;  // A tensor map counts in its buffer's elements.
      if (type && field.pointee != type) return std::nullopt;
      type = field.pointee;
    }
    const auto divides = [&](const Snapshot& launch) {
      const auto aligned = [&](const auto& user) {
        return launch.pointers[user.first].offset % Describe(*type).bytes == 0;
      };
      return launch.memory[m].bytes % Describe(*type).bytes == 0 &&
             std::ranges::all_of(users, aligned);
    };
    return type && std::ranges::all_of(launches_, divides) ? type : std::nullopt;
  }

  void PlanBuffer(size_t m, const std::vector<std::pair<size_t, Field>>& users) {
    BufferPlan& buffer = out_.buffers[m];
    const std::string& variable = first_.memory[m].variable;
    buffer.name =
        names_.Take(!users.empty()      ? users.front().second.name
                    : !variable.empty() ? std::string(spec::PlainName(Demangle(variable).name))
                                        : fmt::format("memory_{}", m + 1));
    bool shared = false;
    for (const Snapshot& launch : launches_) {
      if (launch.memory[m].before != launch.memory[m].after) buffer.role = v1::BUFFER_ROLE_INOUT;
      for (const auto& [index, field] : users) {
        shared = shared || launch.pointers[index].offset != 0;
        buffer.may_be_written = buffer.may_be_written || !field.read_only;
      }
    }
    const MaybeType type = TypeOf(m, users);
    buffer.type = type.value_or(v1::ELEMENT_TYPE_U8);
    if (!type) {
      buffer.remark = "Guess: its type is not known. Bytes are compared exactly.";
    } else if (shared && Describe(*type).floating()) {
      buffer.tolerance = 0;
      buffer.remark = "The allocation holds other data too, so it is compared exactly.";
    }
    if (!type) return;
    Quantity size{.values = Each([&](const Snapshot& launch) {
                    return static_cast<int64_t>(launch.memory[m].bytes / Describe(*type).bytes);
                  }),
                  .cost = 1};
    size.text = ByLaunch(size.values);
    out_.sizes.push_back(std::move(size));
  }

  std::string PointerText(const Snapshot::Pointer& pointer) const {
    const size_t index = &pointer - first_.pointers.data();
    const BufferPlan& buffer = out_.buffers[pointer.memory];
    const auto elements = [&](uint64_t bytes) {
      return static_cast<int64_t>(bytes / Describe(buffer.type).bytes);
    };
    const std::string offset = ByLaunch(
        Each([&](const Snapshot& launch) { return elements(launch.pointers[index].offset); }));
    std::string address = TomlString(offset == "0" ? buffer.name : buffer.name + " + " + offset);
    if (!pointer.map) return address;
    const auto list = [&](auto member, bool in_bytes) {
      std::vector<std::string> sides;
      for (size_t d = 0; d < (*pointer.map.*member).size(); ++d) {
        sides.push_back(ByLaunch(Each([&](const Snapshot& launch) {
          const uint64_t side = (*launch.pointers[index].map.*member)[d];
          return in_bytes ? elements(side) : static_cast<int64_t>(side);
        })));
      }
      return TomlList(sides);
    };
    return fmt::format(
        "{{ tensor_map = {}, sizes = {}, strides = {}, box = {}, swizzle = {}, l2_promotion = {} "
        "}}",
        address, list(&spec::TensorMap::sizes, false), list(&spec::TensorMap::stride_bytes, true),
        list(&spec::TensorMap::box, false), pointer.map->swizzle, pointer.map->l2_promotion);
  }

  // Returns an empty text for a word of zeros that has no name, which a spec need not state.
  std::string ValueText(size_t p, const Field& field) {
    if (const Snapshot::Pointer* pointer = PointerAt(p, field.at)) return PointerText(*pointer);
    const std::vector<std::string> numbers = Numbers(p, field);
    const TypeInfo& type = Describe(*field.number);
    std::string value = fmt::format("{}({})", type.name, ByLaunch(numbers));
    const bool named = !field.name.empty() && ++scalars_ <= kMostScalars;
    if (!named && ByLaunch(numbers) == "0" && !field.key.empty()) return "";
    const std::string name = named ? names_.Take(field.name) : ByLaunch(numbers);
    Quantity size{name, {}, named ? 0 : 1};
    for (const std::string& number : numbers)
      size.values.push_back(WholeLiteral(number).value_or(0));
    if (std::ranges::min(size.values) > 1 && out_.sizes.size() < kMostScalars)
      out_.sizes.push_back(std::move(size));
    if (named) out_.scalars += TomlLine(name, TomlString(value));
    return TomlString(named ? name : value);
  }

  std::string ItemOf(size_t p, const std::vector<Field>& fields) {
    if (fields.size() == 1 && fields[0].key.empty()) return ValueText(p, fields[0]);
    std::vector<std::string> members;
    for (const Field& field : fields) {
      if (const std::string value = ValueText(p, field); !value.empty())
        members.push_back(field.key + " = " + value);
    }
    return "{ " + (members.empty() ? "0 = \"u8(0)\"" : Join(members)) + " }";
  }

  static constexpr size_t kMostScalars = 128;

  const Symbol symbol_;
  const std::vector<Snapshot>& launches_;
  const Snapshot& first_;
  const Source* source_;
  Names& names_;
  Arguments out_;
  size_t scalars_ = 0;
};

}  // namespace

bool AreAlike(const Snapshot& one, const Snapshot& other) {
  const auto place = [](const Snapshot::Pointer& pointer) {
    const spec::TensorMap map = pointer.map.value_or(spec::TensorMap());
    return std::tuple(pointer.parameter, pointer.at, pointer.memory, map.type, map.sizes.size(),
                      map.swizzle, map.l2_promotion);
  };
  const auto variable = &Snapshot::Memory::variable;
  return one.cubin == other.cubin && one.cluster == other.cluster &&
         one.cooperative == other.cooperative &&
         std::ranges::equal(one.pointers, other.pointers, {}, place, place) &&
         std::ranges::equal(one.memory, other.memory, {}, variable, variable);
}

Arguments DescribeArguments(const std::string& symbol, const std::vector<Snapshot>& launches,
                            const Source* source, Names& names) {
  return ArgumentWriter(symbol, launches, source, names).Run();
}

}  // namespace warpsweep::capture
