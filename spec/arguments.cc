#include "spec/arguments.h"

#include <absl/strings/numbers.h>

#include <algorithm>

#include "core/hash.h"
#include "spec/code/code_text.h"

namespace warpsweep::spec {
namespace {

using ArgumentKind = Argument::Kind;

// This charge makes the budget bound a program's memory too.
constexpr size_t kStepsPerArgument = 8;

// A kernel's parameters have at most 32,764 bytes, and a captured member has 4.
constexpr size_t kMaxPlacedMembers = 8192;

// These are the limits of cuTensorMapEncodeTiled.
constexpr int kMaxRank = 5;
constexpr int64_t kMaxTensorSide = int64_t{1} << 32;
constexpr int64_t kMaxBoxSide = 256;
constexpr uint64_t kTensorAlignment = 16;

std::vector<std::string> TypedScalars(const v1::KernelSpec& message) {
  std::vector<std::string> names;
  for (const v1::SpecDefinition& scalar : message.scalars()) {
    if (scalar.type() != v1::ELEMENT_TYPE_UNSPECIFIED) names.push_back(scalar.name());
  }
  return names;
}

bool IsMemberPath(std::string_view path) {
  const auto plain = [](char c) { return IsWordPart(c) || c == '.' || c == '[' || c == ']'; };
  return IsIdentifier(path.substr(0, path.find_first_of(".["))) && IsPlainCode(path) &&
         std::ranges::all_of(path, plain);
}

uint32_t OneOf(const std::optional<Expression>& given, Slots slots, Budget& budget,
               const char* what, std::initializer_list<int64_t> choices) {
  const int64_t value = given ? given->Whole(slots, budget, what, 0, std::max(choices)) : 0;
  if (given && value != 0 && std::ranges::count(choices, value) == 0) {
    throw BadAt(given->label(), "{} is {}; make it 0, {} or a higher power of two", what, value,
                std::min(choices));
  }
  return static_cast<uint32_t>(value);
}

}  // namespace

bool IsStream(const v1::SpecArgument& argument, const Operand::Context& context) {
  const std::string& text = argument.value().text();
  return text == "stream" && argument.type() == v1::ELEMENT_TYPE_UNSPECIFIED &&
         std::ranges::count(context.buffers.names(), text) == 0 &&
         std::ranges::count(TypedScalars(context.message), text) == 0;
}

Operand::Operand(const v1::SpecArgument& argument, uint32_t position, const Context& context) {
  if (!argument.has_structure()) {
    ParseValue(argument, context, false);
    return;
  }
  kind_ = ArgumentKind::kStruct;
  where_ = argument.value().where();
  std::vector<Callee::Member>& known = context.callee.members;
  for (const v1::SpecMember& given : argument.structure().members()) {
    if (uint32_t at = 0; absl::SimpleAtoi(given.path(), &at) && !given.value().has_structure()) {
      CheckCount(where_, "members of a struct", members_.size() + 1, kMaxPlacedMembers);
      members_.emplace_back(Operand()).ParseValue(given.value(), context, false);
      members_.back().at_ = at;
      continue;
    }
    if (!IsMemberPath(given.path()) || given.value().has_structure()) {
      throw BadAt(given.value().value().where(),
                  "{} is no member of a struct; write it as rows, in.data or strides[2]",
                  Quote(given.path()));
    }
    const Callee::Member member{position, given.path()};
    Operand& operand = members_.emplace_back(Operand());
    operand.member_ = static_cast<uint32_t>(std::ranges::find(known, member) - known.begin());
    if (operand.member_ == known.size()) known.push_back(member);
    CheckCount(where_, "members of structs", known.size(), 4 * kMaxItems);
    operand.ParseValue(given.value(), context, true);
  }
}

bool Operand::ParseAddress(const v1::SpecText& text, const Context& context) {
  const size_t plus = text.text().find('+');
  v1::SpecText part = text;
  part.set_text(Trim(text.text().substr(0, plus)));
  if (std::ranges::count(context.buffers.names(), part.text()) == 0) return false;
  kind_ = ArgumentKind::kAddress;
  buffer_ = context.buffers.Find(part);
  if (plus == std::string::npos) return true;
  part.set_text(Trim(text.text().substr(plus + 1)));
  value_ = context.compile(part);
  return true;
}

void Operand::ParseTensorMap(const v1::SpecTensorMap& map, const Context& context) {
  if (!ParseAddress(map.buffer(), context)) context.buffers.Find(map.buffer());
  kind_ = ArgumentKind::kTensorMap;
  const int rank = map.sizes_size();
  if (rank == 0 || rank > kMaxRank || map.box_size() != rank ||
      (!map.strides().empty() && map.strides_size() != rank - 1)) {
    throw BadAt(where_,
                "a tensor map needs 1 to {} sizes, a box with as many sides, and one stride fewer "
                "or none",
                kMaxRank);
  }
  std::ranges::transform(map.sizes(), std::back_inserter(sizes_), context.compile);
  std::ranges::transform(map.strides(), std::back_inserter(strides_), context.compile);
  std::ranges::transform(map.box(), std::back_inserter(box_), context.compile);
  if (map.has_swizzle()) swizzle_ = context.compile(map.swizzle());
  if (map.has_l2_promotion()) l2_promotion_ = context.compile(map.l2_promotion());
}

void Operand::ParseValue(const v1::SpecArgument& argument, const Context& context, bool member) {
  const v1::SpecText& value = argument.value();
  where_ = value.where();
  if (argument.has_tensor_map()) return ParseTensorMap(argument.tensor_map(), context);
  type_ = argument.type();
  if (type_ == v1::ELEMENT_TYPE_UNSPECIFIED && ParseAddress(value, context)) return;
  for (const v1::SpecDefinition& scalar : context.message.scalars()) {
    if (type_ == v1::ELEMENT_TYPE_UNSPECIFIED && scalar.name() == value.text())
      type_ = scalar.type();
  }
  if (type_ != v1::ELEMENT_TYPE_UNSPECIFIED) {
    At(where_, [&] { Describe(type_); });
  } else if (value.text() == "null" || value.text() == "nullptr" || value.text() == "NULL") {
    kind_ = ArgumentKind::kNull;
    return;
  } else if (member) {
    kind_ = ArgumentKind::kNumber;
  } else {
    std::vector<std::string> names = context.buffers.names();
    std::ranges::copy(TypedScalars(context.message), std::back_inserter(names));
    throw BadAt(where_,
                "argument {} is no buffer and has no type; write a number as i32(...) or f32(...), "
                "or {}",
                Quote(value.text()), Suggest(value.text(), names));
  }
  value_ = context.compile(value);
}

TensorMap Operand::EvaluateMap(Slots slots, Budget& budget, const Buffer& buffer,
                               uint64_t offset) const {
  const uint64_t element = Describe(buffer.type).bytes;
  TensorMap map{
      .type = buffer.type,
      .swizzle = OneOf(swizzle_, slots, budget, "the swizzle", {32, 64, 128}),
      .l2_promotion = OneOf(l2_promotion_, slots, budget, "l2_promotion", {64, 128, 256})};
  uint64_t stride = element;
  // A double holds every legal end exactly, and cannot overflow.
  auto end = static_cast<double>(offset + element);
  for (size_t d = 0; d < sizes_.size(); ++d) {
    map.sizes.push_back(sizes_[d].Whole(slots, budget, "a tensor's size", 1, kMaxTensorSide));
    map.box.push_back(box_[d].Whole(slots, budget, "a side of the box", 1, kMaxBoxSide));
    if (d > 0) {
      stride = strides_.empty()
                   ? stride * map.sizes[d - 1]
                   : element * strides_[d - 1].Whole(slots, budget, "a stride", 1, kMaxElements);
      map.stride_bytes.push_back(stride);
    }
    end += static_cast<double>(map.sizes[d] - 1) * static_cast<double>(stride);
    if (end > static_cast<double>(buffer.bytes)) {
      throw BadAt(where_, "the tensor map reaches past the {} elements of {}; correct its sizes",
                  FormatCount(buffer.count), buffer.name);
    }
  }
  const uint64_t row = map.box[0] * element;
  const auto aligned = [](uint64_t bytes) { return bytes % kTensorAlignment == 0; };
  if (!aligned(offset) || !aligned(row) || !std::ranges::all_of(map.stride_bytes, aligned)) {
    throw BadAt(where_,
                "a tensor map's offset, its strides and the first side of its box must be "
                "multiples of {} bytes",
                kTensorAlignment);
  }
  if (map.swizzle != 0 && row > map.swizzle) {
    throw BadAt(where_,
                "the box's first side has {} bytes, more than its swizzle; add a constraint", row);
  }
  return map;
}

Argument Operand::Evaluate(Slots slots, Budget& budget, const std::vector<Buffer>& buffers,
                           uint64_t& shape) const {
  At(where_, [&] { budget.Spend(kStepsPerArgument * (1 + sizes_.size())); });
  Argument out{.kind = kind_, .type = type_, .buffer = buffer_, .member = member_, .at = at_};
  if (kind_ == ArgumentKind::kAddress || kind_ == ArgumentKind::kTensorMap) {
    const Buffer& buffer = buffers[buffer_];
    const auto count = static_cast<int64_t>(buffer.count);
    if (value_)
      out.offset = value_->Whole(slots, budget, "the offset", 0, count) * (buffer.bytes / count);
  } else if (value_) {
    const Object value = value_->Evaluate(slots, budget);
    if (kind_ == ArgumentKind::kNumber)
      out.type = value.IsInt() ? v1::ELEMENT_TYPE_I64 : v1::ELEMENT_TYPE_F64;
    out.bytes = At(value_->label(), [&] { return Encode(Describe(out.type), value); });
  }
  shape = Mix(Mix(shape, Hash64(out.bytes)), Mix(out.buffer, out.offset));
  if (kind_ == ArgumentKind::kTensorMap) {
    TensorMap map = EvaluateMap(slots, budget, buffers[buffer_], out.offset);
    for (size_t d = 0; d < map.sizes.size(); ++d)
      shape = Mix(Mix(shape, map.sizes[d]), Mix(map.box[d], d == 0 ? 0 : map.stride_bytes[d - 1]));
    shape = Mix(shape, Mix(map.swizzle, map.l2_promotion));
    out.map = std::make_shared<const TensorMap>(std::move(map));
  }
  for (const Operand& member : members_)
    out.members.push_back(member.Evaluate(slots, budget, buffers, shape));
  return out;
}

}  // namespace warpsweep::spec
