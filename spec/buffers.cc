#include "spec/buffers.h"

#include <algorithm>
#include <cmath>

#include "core/space/shapes.h"
#include "spec/code/code_text.h"

namespace warpsweep::spec {
namespace {

void CheckRole(const v1::SpecBuffer& buffer, bool precompiled) {
  const auto refuse = [&](const char* cause) {
    throw BadAt(buffer.where(), "buffer {} {}", buffer.name(), cause);
  };
  const v1::BufferRole role = buffer.role();
  if (role == v1::BUFFER_ROLE_UNSPECIFIED || !v1::BufferRole_IsValid(role)) {
    refuse("has no role; make it in, out, inout or scratch");
  }
  if (role == v1::BUFFER_ROLE_OUT && buffer.has_fill()) {
    refuse("is an output, which has no fill; make it inout if the kernel reads it");
  }
  if ((role == v1::BUFFER_ROLE_IN || role == v1::BUFFER_ROLE_INOUT) && !buffer.has_fill()) {
    refuse("is read but has no content; give it a fill or a file");
  }
  if (role == v1::BUFFER_ROLE_SCRATCH && (buffer.has_address() || buffer.holds_addresses()))
    refuse("is scratch, which may move, so it can neither have nor hold an address");
  if (buffer.symbol().empty()) return;
  if (role != v1::BUFFER_ROLE_IN && role != v1::BUFFER_ROLE_INOUT)
    refuse("is copied to a symbol, so make it in or inout");
  if (precompiled && IsLoweredName(buffer.symbol())) return;
  for (const std::string& part : Split(buffer.symbol(), ':')) {
    if (!part.empty() && !IsIdentifier(part)) refuse("has a bad symbol; give a variable's name");
  }
  if (!IsPlainCode(buffer.symbol())) refuse("has a bad symbol; give a variable's name");
}

void CheckDistribution(const Fill& fill) {
  const TypeInfo& type = Describe(fill.type);
  const Object& first = fill.arguments[0];
  const Object& second = fill.arguments[1];
  if (!std::isfinite(second.AsFloat() - first.AsFloat())) {
    throw BadInput("a random fill needs finite numbers");
  }
  if (fill.kind == Fill::Kind::kNormal) {
    if (second.AsFloat() < 0) throw BadInput("the deviation is negative; write normal(0, 1)");
    return;
  }
  if (type.floating() ? first.AsFloat() >= second.AsFloat() : first.AsWhole() >= second.AsWhole()) {
    throw BadInput("uniform({}, {}) is empty; put the lower end first", first.ToString(),
                   second.ToString());
  }
  Encode(type, first);
  if (!type.floating()) Encode(type, Object::Int(second.AsWhole() - 1));
}

const v1::SpecBlob& FileFor(const v1::SpecFill& fill, const Workload& workload,
                            const std::string& where) {
  if (fill.has_file()) return fill.file();
  for (const v1::SpecFiles::Choice& choice : fill.files().choices()) {
    if (At(where, [&] { return HasShape(workload, choice.axes()); })) return choice.blob();
  }
  throw BadAt(where, "there is no data file for {}; add that workload to the spec",
              Quote(WorkloadName(workload)));
}

}  // namespace

Buffers::Buffers(const v1::KernelSpec& message, const Scope& scope)
    : message_(message), scope_(scope) {
  CheckCount(message.where(), "buffers", message.buffers_size());
  CheckCount(message.where(), "comparisons", message.comparisons_size());
  for (const v1::SpecBuffer& buffer : message.buffers()) Add(buffer);
  for (const v1::SpecComparison& comparison : message.comparisons()) Add(comparison);
}

void Buffers::Add(const v1::SpecBuffer& buffer) {
  CheckName(buffer.where(), buffer.name());
  if (std::ranges::count(names_, buffer.name()) > 0 || scope_.Declares(buffer.name())) {
    throw BadAt(buffer.where(), "{} is declared twice; rename or remove one", buffer.name());
  }
  At(buffer.where(), [&] { Describe(buffer.type()); });
  CheckRole(buffer, message_.has_cubin());
  names_.push_back(buffer.name());
  const bool scratch = buffer.role() == v1::BUFFER_ROLE_SCRATCH;
  v1::SpecText size = buffer.size();
  if (!buffer.has_size() && buffer.fill().has_files()) size.set_text("1");  // Its file decides.
  sizes_.push_back(scope_.Compile(size, scratch ? kOnAnything : uint8_t{kOnWorkload},
                                  "the size of a buffer that is not scratch"));
  std::optional<Expression>& address = addresses_.emplace_back();
  if (buffer.has_address()) address = scope_.Compile(buffer.address(), kOnWorkload, "an address");
  fills_.push_back(buffer.has_fill() ? Prepare(buffer.fill(), buffer.where()) : Recipe());
}

void Buffers::Add(const v1::SpecComparison& comparison) {
  const std::string& where = comparison.buffer().where();
  const v1::SpecBuffer& buffer = message_.buffers(static_cast<int>(Find(comparison.buffer())));
  if (buffer.role() != v1::BUFFER_ROLE_OUT && buffer.role() != v1::BUFFER_ROLE_INOUT) {
    throw BadAt(where, "buffer {} is no output, so it cannot be checked; make it out or inout",
                buffer.name());
  }
  for (const double tolerance : {comparison.absolute(), comparison.relative()}) {
    if (!std::isfinite(tolerance) || tolerance < 0) {
      throw BadAt(where, "a tolerance is {}; give 0 or a positive number", tolerance);
    }
  }
  expected_.push_back(comparison.has_expected() ? Prepare(comparison.expected(), where) : Recipe());
}

Buffers::Recipe Buffers::Prepare(const v1::SpecFill& fill, const std::string& where) {
  Recipe recipe{.message = &fill, .where = where};
  const auto add = [&](const v1::SpecText& text, const std::vector<std::string>& locals = {}) {
    recipe.expressions.push_back(scope_.Compile(text, kOnWorkload, "a fill", locals));
  };
  if (fill.kind_case() == v1::SpecFill::KIND_NOT_SET) throw BadAt(where, "a fill is empty");
  if (fill.has_expression()) add(fill.expression(), {"i"});
  if (fill.uniform().has_low() || fill.uniform().has_high()) {
    add(fill.uniform().low());
    add(fill.uniform().high());
  }
  if (fill.normal().has_mean() || fill.normal().has_deviation()) {
    add(fill.normal().mean());
    add(fill.normal().deviation());
  }
  if (fill.has_file()) AddBlob(fill.file(), where);
  CheckCount(where, "data files", fill.files().choices_size());
  for (const v1::SpecFiles::Choice& choice : fill.files().choices()) AddBlob(choice.blob(), where);
  return recipe;
}

void Buffers::AddBlob(const v1::SpecBlob& blob, const std::string& where) {
  const auto known = std::ranges::find(blobs_, blob.sha256(), &v1::SpecBlob::sha256);
  if (blob.sha256().size() != 64 ||
      blob.sha256().find_first_not_of("0123456789abcdef") != std::string::npos ||
      (known != blobs_.end() && known->size() != blob.size())) {
    throw BadAt(where, "a data file needs its SHA-256, in lower case, and its one size");
  }
  if (known != blobs_.end()) return;
  if (blob.size() > kMaxBlobBytes - blob_bytes_) {
    throw BadAt(where, "the data files hold more than the limit of {} GiB; use a fill instead",
                kMaxBlobBytes >> 30);
  }
  blob_bytes_ += blob.size();
  blobs_.push_back(blob);
}

uint32_t Buffers::Find(const v1::SpecText& name) const {
  const auto found = std::ranges::find(names_, name.text());
  if (found == names_.end()) {
    throw BadAt(name.where(), "unknown buffer {}; {}", Quote(name.text()),
                Suggest(name.text(), names_));
  }
  return static_cast<uint32_t>(found - names_.begin());
}

std::optional<Fill> Buffers::Evaluate(const Recipe& recipe, uint32_t index, const Buffer& buffer,
                                      const Workload& workload, Slots slots, Budget& budget) const {
  if (recipe.message == nullptr) return std::nullopt;
  const v1::SpecFill& given = *recipe.message;
  const TypeInfo& type = Describe(buffer.type);
  Fill fill{.type = buffer.type, .seed = given.seed(), .where = recipe.where};
  if (given.has_file() || given.has_files()) {
    const v1::SpecBlob& file = FileFor(given, workload, recipe.where);
    // Smaller workloads take the start of the file.
    const bool sized = scope_.DependenceOf(sizes_[index]) != 0;
    const uint64_t held = ElementBytes(file);
    if (sized ? held < buffer.bytes : held != buffer.bytes) {
      throw BadAt(recipe.where,
                  "the file holds {} bytes, but {} elements of {} take {}; correct the size or "
                  "the type of {}",
                  FormatCount(held), FormatCount(buffer.count), type.name,
                  FormatCount(buffer.bytes), buffer.name);
    }
    fill.kind = Fill::Kind::kFile;
    fill.file = file;
  } else if (given.has_expression()) {
    const Expression& expression = recipe.expressions[0];
    fill.kind = Fill::Kind::kExpression;
    fill.expression = expression;
    fill.where = expression.label();
    fill.slots.resize(slots.size() + 1);
    for (const uint32_t slot : expression.reads()) {
      if (slot < slots.size()) fill.slots[slot] = slots[slot];
    }
    if (std::ranges::binary_search(expression.reads(), slots.size())) return fill;
    const Object value = expression.Evaluate(slots, budget);
    fill.kind = Fill::Kind::kConstant;
    fill.element = At(fill.where, [&] { return Encode(type, value); });
  } else {
    fill.kind = given.has_uniform() ? Fill::Kind::kUniform : Fill::Kind::kNormal;
    for (const Expression& e : recipe.expressions)
      fill.arguments.push_back(e.Evaluate(slots, budget));
    if (fill.arguments.empty() && (type.floating() || given.has_normal())) {
      fill.arguments = {Object::Int(0), Object::Int(1)};
    }
    if (!fill.arguments.empty()) At(fill.where, [&] { CheckDistribution(fill); });
  }
  return fill;
}

void Buffers::Evaluate(const Workload& workload, Slots slots, Budget& budget,
                       Program& program) const {
  for (uint32_t i = 0; i < names_.size(); ++i) {
    const v1::SpecBuffer& given = message_.buffers(static_cast<int>(i));
    Buffer buffer{.name = given.name(), .type = given.type(), .role = given.role()};
    buffer.count = sizes_[i].Whole(slots, budget, "the size", 1, kMaxElements);
    if (!given.has_size())
      buffer.count =
          std::max<uint64_t>(1, ElementBytes(FileFor(given.fill(), workload, given.where())) /
                                    Describe(given.type()).bytes);
    buffer.bytes = buffer.count * Describe(given.type()).bytes;
    program.bytes += buffer.bytes;
    if (program.bytes > kMaxBufferBytes) {
      throw BadAt(given.where(), "the buffers take more than the limit of {} GiB; shrink {}",
                  kMaxBufferBytes >> 30, given.name());
    }
    buffer.fill = Evaluate(fills_[i], i, buffer, workload, slots, budget);
    buffer.restore = buffer.fill.has_value() && given.role() != v1::BUFFER_ROLE_IN;
    if (addresses_[i])
      buffer.address = addresses_[i]->Whole(slots, budget, "the address", 1, INT64_MAX);
    buffer.holds_addresses = given.holds_addresses();
    program.buffers.push_back(std::move(buffer));
  }
  for (size_t i = 0; i < expected_.size(); ++i) {
    const v1::SpecComparison& given = message_.comparisons(static_cast<int>(i));
    const uint32_t index = Find(given.buffer());
    const Buffer& buffer = program.buffers[index];
    const bool stated = given.has_absolute() || given.has_relative();
    const TypeInfo& type = Describe(buffer.type);
    program.comparisons.push_back(
        {index, Evaluate(expected_[i], index, buffer, workload, slots, budget),
         stated ? given.absolute() : type.absolute, stated ? given.relative() : type.relative,
         type.floating() && (!stated || given.scaled())});
  }
}

}  // namespace warpsweep::spec
