#include "spec/binding.h"

#include <algorithm>
#include <cstring>

namespace warpsweep::spec {
namespace {

constexpr uint64_t kAddressBytes = 8;
constexpr uint64_t kTensorMapBytes = 128;
constexpr uint64_t kMaxParameterBytes = 1 << 20;

bool IsInteger(SlotKind kind) { return kind >= SlotKind::kSigned && kind <= SlotKind::kBool; }
bool IsReal(SlotKind kind) { return kind >= SlotKind::kFloat && kind <= SlotKind::kE5m2; }

std::string NameOfSlot(const Slot& slot) {
  if (const auto type = TypeOfSlot(slot.kind, slot.bytes)) {
    const std::string name(Describe(*type).name);
    if (name == "f32" || name == "f64")
      return (name == "f32" ? "a float (" : "a double (") + name + ")";
    return (IsInteger(slot.kind) ? "an integer (" : "a float (") + name + ")";
  }
  if (slot.kind == SlotKind::kPointer || slot.kind == SlotKind::kStream) return "a pointer";
  if (slot.kind == SlotKind::kTensorMap) return "a tensor map";
  return fmt::format("a struct of {} bytes", slot.bytes);
}

class ArgumentBinder {
 public:
  ArgumentBinder(const Launch& launch, const Callee& callee, const Signature& signature,
                 const std::vector<Buffer>& buffers)
      : launch_(launch), callee_(callee), signature_(signature), buffers_(buffers) {}

  Binding Run() {
    const auto is_stream = [&](const Slot& slot) {
      return callee_.launcher && slot.kind == SlotKind::kStream;
    };
    const std::vector<Slot>& parameters = signature_.parameters;
    const size_t wanted = parameters.size() - std::ranges::count_if(parameters, is_stream);
    if (launch_.arguments.size() != wanted) {
      throw BadAt(launch_.where, "{} takes {} arguments{}, but gets {}; make `args` match it",
                  callee_.name, wanted, wanted < parameters.size() ? " beside its stream" : "",
                  launch_.arguments.size());
    }
    size_t next = 0;
    for (const Slot& slot : parameters) {
      CheckCount(launch_.where, "bytes in an argument", slot.bytes, kMaxParameterBytes);
      BoundParameter& parameter = out_.parameters.emplace_back(BoundParameter{slot.initial});
      parameter.bytes.resize(slot.bytes);
      if (is_stream(slot)) {
        parameter.patches.push_back({Patch::Kind::kStream});
      } else {
        Put(launch_.arguments[next], slot, fmt::format("argument {}", next + 1));
        ++next;
      }
    }
    return std::move(out_);
  }

 private:
  std::string NameOf(const Argument& argument) const {
    switch (argument.kind) {
      case Argument::Kind::kAddress:
        return "the address of " + buffers_[argument.buffer].name;
      case Argument::Kind::kNull:
        return "null";
      case Argument::Kind::kTensorMap:
        return "a tensor map";
      case Argument::Kind::kStruct:
        return "a struct";
      case Argument::Kind::kNumber:
        return "a number";
      default:
        return fmt::format("a scalar of type {}", Describe(argument.type).name);
    }
  }

  // A scalar is passed as its bytes, so it suits any slot in which the bytes keep their meaning.
  static bool Suits(const Argument& scalar, const Slot& slot) {
    if (scalar.bytes.size() != slot.bytes) return false;
    if (slot.kind == SlotKind::kOther || scalar.bytes.find_first_not_of('\0') == std::string::npos)
      return true;
    return IsReal(slot.kind) ? TypeOfSlot(slot.kind, slot.bytes) == scalar.type
                             : !Describe(scalar.type).floating();
  }

  // Returns the bytes of a member without a type, or nullopt if the slot takes no number.
  std::optional<std::string> Convert(const Argument& number, const Slot& slot,
                                     const std::string& what) const {
    const auto type = TypeOfSlot(slot.kind, slot.bytes);
    int64_t whole = 0;
    double real = 0;
    std::memcpy(&whole, number.bytes.data(), sizeof whole);
    std::memcpy(&real, number.bytes.data(), sizeof real);
    if (!type && slot.kind == SlotKind::kPointer && whole == 0) return number.bytes;
    if (!type) return std::nullopt;
    return At(fmt::format("{}: {} of {}", launch_.where, what, callee_.name), [&] {
      return Encode(Describe(*type),
                    number.type == v1::ELEMENT_TYPE_I64 ? Object::Int(whole) : Object::Float(real));
    });
  }

  void NotePointee(const Argument& address, const Slot& slot, const std::string& what) {
    const Buffer& buffer = buffers_[address.buffer];
    const TypeInfo& held = Describe(buffer.type);
    const auto pointee = TypeOfSlot(slot.pointee, slot.pointee_bytes);
    // Bytes and integers of one size are often read as something else on purpose.
    if (!pointee || *pointee == buffer.type || held.bytes == 1 || slot.pointee_bytes == 1 ||
        (!IsReal(slot.pointee) && std::cmp_equal(held.bytes, slot.pointee_bytes) &&
         !held.floating()))
      return;
    out_.notes.push_back(fmt::format("{} of {} points to {}, but the buffer {} holds {}", what,
                                     callee_.name.substr(0, callee_.name.find('<')),
                                     Describe(*pointee).name, buffer.name, held.name));
  }

  bool TryToPut(const Argument& argument, const Slot& slot, const std::string& what) {
    BoundParameter& parameter = out_.parameters.back();
    const auto write = [&](const std::optional<std::string>& bytes) {
      if (bytes) parameter.bytes.replace(slot.offset, slot.bytes, *bytes);
      return bytes.has_value();
    };
    const auto patch = [&](Patch::Kind kind) {
      parameter.patches.push_back(
          {kind, slot.offset, argument.buffer, argument.offset, argument.map});
      return true;
    };
    const bool holds_address = slot.bytes == kAddressBytes && !IsReal(slot.kind);
    switch (argument.kind) {
      case Argument::Kind::kScalar:
        return Suits(argument, slot) && write(argument.bytes);
      case Argument::Kind::kNumber:
        return write(Convert(argument, slot, what));
      case Argument::Kind::kNull:
        return holds_address && write(std::string(kAddressBytes, '\0'));
      case Argument::Kind::kAddress:
        NotePointee(argument, slot, what);
        return holds_address && patch(Patch::Kind::kAddress);
      case Argument::Kind::kTensorMap:
        // A source that is written for NVRTC has its own stand-in for the type.
        if (slot.bytes == kTensorMapBytes) return patch(Patch::Kind::kTensorMap);
        return slot.kind == SlotKind::kPointer && patch(Patch::Kind::kTensorMapAddress);
      default:
        for (const Argument& member : argument.members) PutMember(member, what);
        // Members that are placed by their offsets can spell the bytes of any parameter.
        return slot.kind == SlotKind::kOther ||
               (!argument.members.empty() && argument.members.front().at.has_value());
    }
  }

  void PutMember(const Argument& member, const std::string& what) {
    if (!member.at) {
      return Put(member, signature_.members.at(member.member),
                 fmt::format("member {} of {}", callee_.members.at(member.member).path, what));
    }
    const Slot slot{.bytes = member.kind == Argument::Kind::kScalar      ? member.bytes.size()
                             : member.kind == Argument::Kind::kTensorMap ? kTensorMapBytes
                                                                         : kAddressBytes,
                    .offset = *member.at};
    if (const size_t room = out_.parameters.back().bytes.size(); slot.offset + slot.bytes > room) {
      throw BadAt(launch_.where, "{} of {} has {} bytes, so the member at {} lies outside it", what,
                  callee_.name, room, slot.offset);
    }
    Put(member, slot, what);
  }

  void Put(const Argument& argument, const Slot& slot, const std::string& what) {
    const size_t room = out_.parameters.back().bytes.size();
    if (slot.offset <= room && slot.bytes <= room - slot.offset && TryToPut(argument, slot, what))
      return;
    const auto type = TypeOfSlot(slot.kind, slot.bytes);
    throw BadAt(launch_.where, "{} of {} is {}, but gets {}; {}", what, callee_.name,
                NameOfSlot(slot), NameOf(argument),
                type ? fmt::format("write it as {}(...)", Describe(*type).name)
                : slot.kind == SlotKind::kPointer ? "give it a buffer's name, or null"
                                                  : "give it a table, as docs/spec.md shows");
  }

  const Launch& launch_;
  const Callee& callee_;
  const Signature& signature_;
  const std::vector<Buffer>& buffers_;
  Binding out_;
};

}  // namespace

std::optional<v1::ElementType> TypeOfSlot(SlotKind kind, uint64_t bytes) {
  switch (kind) {
    case SlotKind::kSigned:
      return FindType(fmt::format("i{}", 8 * bytes));
    case SlotKind::kUnsigned:
      return FindType(fmt::format("u{}", 8 * bytes));
    case SlotKind::kBool:
      return v1::ELEMENT_TYPE_BOOL;
    case SlotKind::kFloat:
      return FindType(fmt::format("f{}", 8 * bytes));
    case SlotKind::kBrainFloat:
      return v1::ELEMENT_TYPE_BF16;
    case SlotKind::kE4m3:
      return v1::ELEMENT_TYPE_E4M3;
    case SlotKind::kE5m2:
      return v1::ELEMENT_TYPE_E5M2;
    default:
      return std::nullopt;
  }
}

Binding Bind(const Launch& launch, const Callee& callee, const Signature& signature,
             const std::vector<Buffer>& buffers) {
  return ArgumentBinder(launch, callee, signature, buffers).Run();
}

}  // namespace warpsweep::spec
