#include "formats/json.h"

#include <google/protobuf/util/time_util.h>

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "core/results/result.h"
#include "core/space/value.h"

namespace warpsweep {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr int kSpareMembers = 2;

Json ValueToJson(const google::protobuf::Value& message) {
  const Value value = FromProto(message);
  const auto* number = std::get_if<double>(&value);
  if (number != nullptr && *number == std::floor(*number) && std::abs(*number) <= 0x1p53) {
    return static_cast<int64_t>(*number);
  }
  return std::visit([](const auto& held) { return Json(held); }, value);
}

// Converts a singular field, or element `i` of a repeated field.
Json ElementToJson(const Message& m, const FieldDescriptor* f, int i) {
  const auto& r = *m.GetReflection();
  const bool many = f->is_repeated();
  switch (f->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return many ? r.GetRepeatedInt32(m, f, i) : r.GetInt32(m, f);
    case FieldDescriptor::CPPTYPE_INT64:
      return many ? r.GetRepeatedInt64(m, f, i) : r.GetInt64(m, f);
    case FieldDescriptor::CPPTYPE_UINT32:
      return many ? r.GetRepeatedUInt32(m, f, i) : r.GetUInt32(m, f);
    case FieldDescriptor::CPPTYPE_UINT64:
      return many ? r.GetRepeatedUInt64(m, f, i) : r.GetUInt64(m, f);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return many ? r.GetRepeatedDouble(m, f, i) : r.GetDouble(m, f);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return many ? r.GetRepeatedFloat(m, f, i) : r.GetFloat(m, f);
    case FieldDescriptor::CPPTYPE_BOOL:
      return many ? r.GetRepeatedBool(m, f, i) : r.GetBool(m, f);
    case FieldDescriptor::CPPTYPE_ENUM:
      return EnumWord(*(many ? r.GetRepeatedEnum(m, f, i) : r.GetEnum(m, f)));
    case FieldDescriptor::CPPTYPE_STRING:
      return many ? r.GetRepeatedString(m, f, i) : r.GetString(m, f);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return ToJson(many ? r.GetRepeatedMessage(m, f, i) : r.GetMessage(m, f));
  }
  return nullptr;
}

Json FieldToJson(const Message& message, const FieldDescriptor* field) {
  const auto& reflection = *message.GetReflection();
  if (field->is_map()) {
    std::map<std::string, Json> sorted;
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      const Json entry = ElementToJson(message, field, i);
      sorted[entry.at("key").get<std::string>()] = entry.at("value");
    }
    return sorted;
  }
  if (field->is_repeated()) {
    const int size = reflection.FieldSize(message, field);
    Json::array_t list;
    list.reserve(size);
    for (int i = 0; i < size; ++i) list.push_back(ElementToJson(message, field, i));
    return list;
  }
  if (field->has_presence() && !reflection.HasField(message, field)) return nullptr;
  return ElementToJson(message, field, 0);
}

}  // namespace

Json ToJson(const Message& message) {
  namespace pb = google::protobuf;
  if (const auto* value = dynamic_cast<const pb::Value*>(&message)) return ValueToJson(*value);
  if (const auto* time = dynamic_cast<const pb::Timestamp*>(&message)) {
    return pb::util::TimeUtil::ToString(*time);
  }
  const pb::Descriptor& type = *message.GetDescriptor();
  if (&type == pb::Struct::descriptor()) return FieldToJson(message, type.field(0));
  Json object = Json::object();
  // An ordered object copies its members whole when it grows, and callers add a few.
  object.get_ref<Json::object_t&>().reserve(type.field_count() + kSpareMembers);
  for (int i = 0; i < type.field_count(); ++i) {
    object[type.field(i)->name()] = FieldToJson(message, type.field(i));
  }
  return object;
}

std::string Dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace warpsweep
