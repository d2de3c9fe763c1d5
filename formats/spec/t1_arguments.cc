#include "formats/spec/t1_arguments.h"

#include <algorithm>
#include <map>

#include "core/hash.h"
#include "formats/spec/values.h"
#include "spec/code/code_text.h"
#include "spec/data/encoding.h"
#include "spec/expression/expression.h"
#include "spec/expression/syntax.h"

namespace warpsweep::spec {
namespace {

// This tolerance applies against the base if the file states none. Sums of normal values cancel, so
// a relative tolerance alone would fail correct variants.
constexpr double kTolerance = 1e-3;

struct Item {
  v1::ElementType type;
  int64_t lanes = 1;  // A float4 has 4 lanes.
};

Item ReadType(const Entry& argument) {
  const Entry& given = argument.Get("Type");
  const std::string name = Lower(Trim(given.String()));
  for (const char* scalar : {"half", "float", "double"}) {
    for (const int lanes : {2, 4, 8, 16}) {
      if (name == scalar + std::to_string(lanes)) return {ParseType(scalar), lanes};
    }
  }
  if (name != "custom") return {At(given.where, [&] { return ParseType(name); })};
  const v1::SpecText size = argument.Get("TypeSize").Size();
  Budget budget(kMaxInnerSteps);
  return {v1::ELEMENT_TYPE_U8,
          Expression(size.text(), {}, size.where()).Whole({}, budget, "TypeSize", 1, 65536)};
}

class ArgumentReader {
 public:
  ArgumentReader(bool kernel_tuner, const SizeNames& sizes, Assets& assets, v1::KernelSpec& message)
      : kernel_tuner_(kernel_tuner), sizes_(sizes), assets_(assets), message_(message) {}

  void Read(const Entry& argument, v1::SpecLaunch& launch) {
    enum Memory : uint8_t { kScalar, kVector, kLocal, kSymbol };
    argument.CatchMisspelling({"Name", "Type", "Size", "TypeSize", "FillType", "FillValue",
                               "DataSource", "RandomSeed", "AccessType", "MemoryType", "MemType",
                               "Output"});
    CheckCount(argument.where, "arguments", ++count_);
    const size_t memory =
        argument.Get("MemoryType").Choice({"Scalar", "Vector", "Local", "Symbol"});
    const Item item = ReadType(argument);
    const Entry* placed = argument.Find("MemType");
    const bool symbol =
        memory == kSymbol || (placed != nullptr && Lower(Trim(placed->String())) == "constant");
    if (memory == kLocal) {
      const std::string before = launch.has_shared_bytes() ? launch.shared_bytes().text() : "0";
      *launch.mutable_shared_bytes() =
          MakeText(fmt::format("({}) + ({}) * {}", before, argument.Get("Size").Size().text(),
                               item.lanes * Describe(item.type).bytes),
                   argument.where);
      return;
    }
    if (memory != kScalar || symbol) {
      const std::string name = AddBuffer(argument, item, symbol, memory == kVector);
      if (memory == kVector)
        *launch.add_arguments()->mutable_value() = MakeText(name, argument.where);
    }
    if (memory != kScalar) return;
    if (item.lanes != 1) {
      throw BadAt(argument.where, "a scalar must be one number; pass its parts one by one");
    }
    v1::SpecArgument& scalar = *launch.add_arguments();
    scalar.set_type(item.type);
    *scalar.mutable_value() = argument.Get("FillValue").Text();
  }

  void ReadReference(const Entry& reference) {
    reference.CatchMisspelling({"Name", "TargetName", "FillType", "FillValue", "DataSource",
                                "RandomSeed", "ValidationMethod", "ValidationThreshold"});
    const Entry& target = reference.Get("TargetName");
    const auto found = buffers_.find(target.String());
    if (found == buffers_.end()) {
      std::vector<std::string> names;
      names.reserve(buffers_.size());
      for (const auto& [name, buffer] : buffers_) names.push_back(name);
      throw BadAt(target.where, "no vector is named {}; {}", Quote(target.String()),
                  Suggest(target.String(), names));
    }
    CheckCount(reference.where, "references", message_.comparisons_size() + 1);
    v1::SpecComparison& comparison = *message_.add_comparisons();
    *comparison.mutable_buffer() = MakeText(found->second->name(), target.where);
    *comparison.mutable_expected() = ReadFill(reference, found->second->type());
    const Entry* method = reference.Find("ValidationMethod");
    const bool relative =
        method != nullptr && method->Choice({"SideBySideRelativeComparison", "SideBySideComparison",
                                             "AbsoluteDifference"}) == 0;
    if (const Entry* threshold = reference.Find("ValidationThreshold")) {
      comparison.set_absolute(relative ? 0 : threshold->Number());
      comparison.set_relative(relative ? threshold->Number() : 0);
    }
  }

  // Serves a file with no references: compares the vectors marked "Output", or else all vectors
  // that are written.
  void CompareWithBase() {
    for (const v1::SpecBuffer& buffer : message_.buffers()) {
      if (buffer.role() != v1::BUFFER_ROLE_INOUT) continue;
      if (!outputs_.empty() && std::ranges::count(outputs_, &buffer) == 0) continue;
      v1::SpecComparison& comparison = *message_.add_comparisons();
      *comparison.mutable_buffer() = MakeText(buffer.name(), buffer.where());
      if (buffer.type() != v1::ELEMENT_TYPE_F32) continue;
      comparison.set_absolute(kTolerance);
      comparison.set_relative(kTolerance);
      comparison.set_scaled(true);
    }
  }

 private:
  std::string AddBuffer(const Entry& argument, Item item, bool symbol, bool vector) {
    const Entry* given = symbol ? &argument.Get("Name") : argument.Find("Name");
    const std::string name = given == nullptr ? "" : given->String();
    const bool usable = IsIdentifier(name) && !IsKeyword(name) && !buffers_.contains(name) &&
                        std::ranges::count(sizes_.names, name) == 0;
    v1::SpecBuffer& buffer = *message_.add_buffers();
    buffers_.emplace(name, &buffer);
    buffer.set_where(argument.where);
    buffer.set_name(usable ? name : fmt::format("argument_{}", count_));
    buffer.set_type(item.type);
    if (symbol) buffer.set_symbol(name);
    const v1::SpecText size = vector || argument.Find("Size") != nullptr
                                  ? argument.Get("Size").Size()
                                  : MakeText("1", argument.where);
    const int64_t count = Expression("int(" + size.text() + ")", sizes_.names, size.where())
                              .Whole(sizes_.values, budget_, "the size", 1, kMaxElements);
    *buffer.mutable_size() = MakeText(std::to_string(count * item.lanes), size.where());
    *buffer.mutable_fill() = ReadFill(argument, item.type);
    const Entry* output = argument.Find("Output");
    if (output != nullptr && output->Bool()) outputs_.push_back(&buffer);
    const Entry* access = argument.Find("AccessType");
    const bool read_only =
        access != nullptr && access->Choice({"ReadOnly", "WriteOnly", "ReadWrite"}) == 0;
    // Even a WriteOnly vector keeps its fill, since kernels add to such vectors or skip parts.
    const bool input = symbol || (read_only && std::ranges::count(outputs_, &buffer) == 0);
    buffer.set_role(input ? v1::BUFFER_ROLE_IN : v1::BUFFER_ROLE_INOUT);
    return buffer.name();
  }

  v1::SpecFill ReadFill(const Entry& entry, v1::ElementType type) {
    enum Kind : uint8_t { kConstant, kRandom, kGenerator, kRaw };
    const Entry* given = entry.Find("FillType");
    const size_t kind =
        given == nullptr ? 0 : given->Choice({"Constant", "Random", "Generator", "BinaryRaw"});
    const Entry* value = entry.Find("FillValue");
    const Entry* seed = entry.Find("RandomSeed");
    v1::SpecFill fill;
    fill.set_seed(seed == nullptr ? count_ : Hash64(seed->Text().text()));
    if (kind == kConstant) {
      *fill.mutable_expression() = value == nullptr ? MakeText("0", entry.where) : value->Text();
    } else if (kind == kGenerator) {
      *fill.mutable_expression() = entry.Get("DataSource").Text();
    } else if (kind == kRaw) {
      *fill.mutable_file() = assets_.ReadData(entry.Get("DataSource"), type);
    } else if (kernel_tuner_ && Describe(type).floating()) {
      fill.mutable_normal();
    } else if (v1::SpecUniform& uniform = *fill.mutable_uniform(); value != nullptr) {
      *uniform.mutable_low() = MakeText("0", value->where);
      *uniform.mutable_high() = value->Text();
    }
    return fill;
  }

  bool kernel_tuner_;
  const SizeNames& sizes_;
  Assets& assets_;
  v1::KernelSpec& message_;
  size_t count_ = 0;
  Budget budget_{kMaxEvaluationSteps};
  std::map<std::string, const v1::SpecBuffer*> buffers_;  // The key is the name in the file.
  std::vector<const v1::SpecBuffer*> outputs_;
};

}  // namespace

void ReadT1Arguments(const Entry& kernel, const SizeNames& sizes, Assets& assets,
                     v1::KernelSpec& message, v1::SpecLaunch& launch) {
  ArgumentReader reader(kernel.Find("ProblemSize") != nullptr, sizes, assets, message);
  for (const Entry& argument : kernel.ListAt("Arguments")) reader.Read(argument, launch);
  for (const Entry& reference : kernel.ListAt("ReferenceArguments"))
    reader.ReadReference(reference);
  if (message.comparisons().empty()) reader.CompareWithBase();
}

}  // namespace warpsweep::spec
