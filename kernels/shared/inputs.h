#pragma once

#include "kernels/shared/declaration.h"

// Holds the options, axes and buffers that several families have.
namespace warpsweep::declared {

// The option `type`, without the half-precision types.
OptionInfo TypeOption();

// The option `value`, for an algorithm that computes with values or only carries them.
OptionInfo ValueOption();

// The option `value` of a sort, which may have none. Its reference needs a value to hold an index.
OptionInfo IndexValueOption();
inline constexpr uint64_t kLargestIndexed = INT32_MAX;

Buffer Input(std::string name, std::string type, Measure length, std::string generator,
             std::string checker = "");
Buffer Output(std::string name, std::string type, Measure length, std::string checker = "",
              Measure moved = {});

// Returns a buffer that the call reaches only through pointers in another.
Buffer Hidden(Buffer buffer);

// Returns an alias for a pointer, or any other type of 8 bytes.
Alias Pointer(std::string name, const char* type);

Measure Constant(uint64_t number);

// Throws bad input if the workload lacks the axis, as an imported one may.
double AxisValue(const Workload& workload, const std::string& axis);

// Gives the value of an axis of whole numbers.
Measure Number(std::string axis);

// For an axis from 0 to 1, these give it in steps of kWholeShare, and as a part of the size.
Measure Share(std::string axis);
Measure Part(std::string axis);

// The axis `selectivity`, for choice.cuh.
AxisInfo SelectivityAxis();

// The axis `run`, for runs.cuh, and about how many runs a workload has.
AxisInfo RunAxis();
uint64_t RunsIn(const Workload& workload);

// The axis `entropy` and the scalar `chance`, for order.cuh.
AxisInfo KeyEntropyAxis(std::string values = "0.201,1");
Scalar Chance();

// Returns the chance of a bit being 1, in steps of 1 / kChanceSteps, for keys with this entropy in
// each bit.
unsigned ChanceOfOne(double entropy);

// Returns the options for keys of any type, by default `type`, and values of any type or none.
std::vector<OptionInfo> KeyOptions(const std::string& type, OptionInfo order);

// The axis `position`, at which the item that is looked for first occurs.
AxisInfo PositionAxis(std::string values);

}  // namespace warpsweep::declared
