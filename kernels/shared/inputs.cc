#include "kernels/shared/inputs.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "kernels/shared/device/shared.h"
#include "kernels/shared/item_type.h"

namespace warpsweep::declared {
namespace {

constexpr double kLongestRun = 0x1p40;

}  // namespace

double AxisValue(const Workload& workload, const std::string& axis) {
  if (!workload.fields().contains(axis)) throw BadInput("a workload lacks {}", axis);
  return workload.fields().at(axis).number_value();
}

OptionInfo TypeOption() { return {"type", Split("i32 i8 i16 i64 u8 u16 u32 u64 f32 f64", ' ')}; }

OptionInfo ValueOption() { return {"value", TypeOption().values}; }

OptionInfo IndexValueOption() { return {"value", Split("none i32 i64 u32 u64", ' ')}; }

Buffer Input(std::string name, std::string type, Measure length, std::string generator,
             std::string checker) {
  return {std::move(name), std::move(type), std::move(length), std::move(generator),
          std::move(checker)};
}

Buffer Output(std::string name, std::string type, Measure length, std::string checker,
              Measure moved) {
  return {std::move(name),    std::move(type), std::move(length), "",
          std::move(checker), std::move(moved)};
}

Buffer Hidden(Buffer buffer) {
  buffer.passed = false;
  return buffer;
}

Alias Pointer(std::string name, const char* type) {
  return {std::move(name), {.c_name = type, .std_name = type, .bytes = sizeof(void*)}};
}

Measure Constant(uint64_t number) {
  return [=](const Workload& /*workload*/) { return number; };
}

Measure Number(std::string axis) {
  return [axis = std::move(axis)](const Workload& workload) {
    return static_cast<uint64_t>(AxisValue(workload, axis));
  };
}

Measure Share(std::string axis) {
  return [axis = std::move(axis)](const Workload& workload) {
    return static_cast<uint64_t>(std::llround(AxisValue(workload, axis) * kWholeShare));
  };
}

Measure Part(std::string axis) {
  return [axis = std::move(axis)](const Workload& workload) {
    return static_cast<uint64_t>(AxisValue(workload, axis) *
                                 static_cast<double>(Elements(workload)));
  };
}

AxisInfo SelectivityAxis() {
  return {.name = "selectivity",
          .values = "0.03,0.5,1",
          .max = 1,
          .description = "the share of the items that are selected",
          .edges = {0.5, 0.0, 1.0, 0.01}};
}

AxisInfo RunAxis() {
  return {.name = "run",
          .values = "2,8,128",
          .min = 1,
          .max = kLongestRun,
          .whole = true,
          .description = "the mean length of a run of equal keys",
          .edges = {3.0, 1.0, 5000.0, kLongestRun}};
}

uint64_t RunsIn(const Workload& workload) {
  return Elements(workload) / Number("run")(workload) + 1;
}

AxisInfo KeyEntropyAxis(std::string values) {
  return {.name = "entropy",
          .values = std::move(values),
          .max = 1,
          .description = "of each bit of a key: 1 is random, and 0 makes all keys equal",
          .edges = {1.0, 0.201, 0.0}};
}

unsigned ChanceOfOne(double entropy) {
  const auto entropy_at = [](double steps) {
    const double p = steps / kChanceSteps;
    return -p * std::log2(p) - (1 - p) * std::log2(1 - p);
  };
  // Bisection finds the nearest step, since entropy rises up to a chance of a half.
  unsigned low = 0;
  for (unsigned high = kChanceSteps / 2; low < high;) {
    const unsigned middle = (low + high) / 2;
    if (entropy_at(middle + 0.5) < entropy) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

Scalar Chance() {
  return {"chance",
          [](const Workload& workload) { return ChanceOfOne(AxisValue(workload, "entropy")); }};
}

std::vector<OptionInfo> KeyOptions(const std::string& type, OptionInfo order) {
  std::vector<std::string> types = ItemTypeNames();
  const auto first = std::ranges::find(types, type);
  std::rotate(types.begin(), first, first + 1);
  OptionInfo values = ValueOption();
  values.values.insert(values.values.begin(), "none");
  return {{"type", types}, values, OffsetOption(), std::move(order)};
}

AxisInfo PositionAxis(std::string values) {
  return {.name = "position",
          .values = std::move(values),
          .max = 1,
          .description = "how far into the input the wanted item first occurs",
          .edges = {0.5, 0.0, 1.0, 0.999999, 0.0131, 0.2617, 0.7193, 0.9377}};
}

}  // namespace warpsweep::declared
