#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/element_type.h"
#include "core/space/workload.h"
#include "kernels/shared/options.h"

// A family's declaration says what one of CUB's algorithms takes, and all of its code is generated
// from that. docs/adding-a-family.md walks through one.
namespace warpsweep::declared {

// Gives the values of a variant's parameters by name. An optional one that is left out is 0.
class Values {
 public:
  explicit Values(const v1::Variant& variant) : variant_(&variant) {}
  int operator[](const std::string& name) const {
    return variant_->params().fields().contains(name) ? IntParam(*variant_, name) : 0;
  }
  const std::string& method() const { return variant_->algorithm(); }

 private:
  const v1::Variant* variant_;
};

using Rule = std::function<bool(const Values&)>;

// Names a field of CUB's policy, and says how a parameter's value becomes the field's.
struct Field {
  std::string path;                  // The path starts below Declaration::part.
  std::vector<std::string> choices;  // If there are any, the value indexes these C++ expressions.
  int scale = 1;                     // Otherwise the field is the value times this.
};

// Joins a parameter to the fields that it sets.
struct Knob {
  ParameterInfo info;
  std::vector<Field> fields;
  int multiple = 1;  // Only multiples of this are legal.
  Rule applies;      // If set, the parameter means something only where this holds.
  // If set, the parameter is nominal, and this gives the value that the fields get.
  std::function<int(const Values&)> effective;
  // If set, this C++ expression of `policy` gives the nominal value of CUB's default.
  std::string nominal;
  std::vector<std::string> words;  // If there are any, people are shown these for the choices.
  std::string method;              // Names the method that the knob belongs to.
};

// Describes one of the ways in which CUB can solve a problem. Most families have one, with no name.
struct Method {
  std::string name;
  // Describes a policy to people, with the names of parameters in braces. If this is empty, or an
  // optional parameter is not named, the text is made from the fields.
  std::string text;
  std::vector<std::string> statements;  // These change `policy` before the knobs do.
  std::string used;   // This C++ expression says whether `policy` is of this method.
  std::string guard;  // If set, an exported policy is CUB's default unless this expression holds.
  bool (*runs_on)(int arch, int cuda) = nullptr;  // AlgorithmInfo explains these two.
  std::string needs;
};

// Says how NVRTC builds CUB's kernels alone, which is several times quicker than nvcc is on the
// public API. The family's kernels.cuh includes them, and its dispatch file launches them.
struct Quick {
  // Lists the symbols that the dispatch needs for a selector.
  std::function<Symbols(const std::string& selector, bool lean)> kernels;
  std::function<Symbols(int arch)> support;  // If set, lists the symbols that all variants share.
  // If set, says whether a variant is screened with fewer kernels than it is proven with.
  Rule lean;
  std::vector<std::string> options;  // NVRTC needs these.
  // If set, `support` ends with the lean base's symbols, this many of them, and every variant must
  // give the base's very bits on the small workloads.
  int base_symbols = 0;
};

// Holds what only the exported header needs.
struct Exported {
  std::string template_head;  // These two are as in CubApi.
  std::string template_arguments;
  std::string preamble;
};

// Computes a number from a workload.
using Measure = std::function<uint64_t(const Workload&)>;

// Gives a type a name in all generated code. `item`, `value` and `offset` come from the options.
struct Alias {
  std::string name;
  TypeInfo type;
};

// Becomes a member of the `Data` that generators, checkers and arguments see as `d`. `d.count` is
// always the workload's size.
struct Scalar {
  std::string name;
  Measure value;
};

// Describes an array on the GPU. `Data` has a pointer of its name.
struct Buffer {
  std::string name;
  std::string type;  // This is an alias.
  Measure length;
  // Names a function (d, i) of the family's device.cuh that gives item i. It must read no buffer.
  // An output has no generator.
  std::string generator;
  // Names a function (d, i, balance) that says whether the outputs are right as far as item i of
  // this buffer shows. Checkers may add to `balance`, which must total 0 over all buffers.
  std::string checker;
  Measure moved;       // So many items are read or written. If unset, all are.
  bool passed = true;  // Set if the buffer is a parameter of the call.
  // If set, an input has so many more items, and each timed call starts at a random one of them.
  Measure slack;

  bool output() const { return generator.empty(); }
  uint64_t Items(const Workload& workload) const {
    return length(workload) + (slack ? slack(workload) : 0);
  }
};

// Runs one more checker over a buffer's items, once all earlier checkers have finished.
struct Round {
  std::string buffer;
  std::string checker;
};

// Describes a parameter of the exported `run` that follows the number of items.
struct Argument {
  std::string type;
  std::string name;
  std::string value;     // The harness passes this C++ expression.
  bool generic = false;  // If set, `type` is a template parameter of `run`.
};

// Gives some parameters their values, by name.
using Hunch = std::map<std::string, int>;

// Says how to tune one problem.
struct Declaration {
  std::string header;  // Declares CUB's public API, as "device_select.cuh" does.
  // Declares the default selector, as "tuning_select_if.cuh" does. A quick family needs none.
  std::string tuning;
  std::string policy;    // Names the policy's type.
  std::string fallback;  // Names the selector that CUB uses when it is given none.
  std::string part;      // Comes before every field's path, as "lookback." does.
  std::vector<Method> methods = {Method()};
  std::vector<Knob> knobs;
  std::vector<std::string> statements;  // These change `policy` further, after the knobs.
  Rule legal;                           // If set, says whether CUB can compile a variant.
  // If set, lists changes to the default's values that suit a workload. A search tries these first.
  std::vector<Hunch> (*hunches)(const Workload&) = nullptr;
  std::vector<Alias> aliases;
  std::vector<Scalar> scalars;
  std::vector<Buffer> buffers;
  std::vector<Round> rounds;
  Measure storage;  // Estimates the bytes of temporary storage. If unset, they are the inputs'.
  std::vector<Argument> arguments;
  // The call may use the buffers and arguments by name, `items`, which is the count as an `offset`,
  // and `tuned`, the environment.
  std::string call;
  std::string preamble;        // Holds C++ declarations that the policy or the call needs.
  std::string requirements;    // These are the arguments of cuda::execution::require.
  bool synchronises = false;   // Set if the call waits for the GPU, so no gate may hold it.
  bool blind_on_host = false;  // CubApi explains this.
  Exported exported;
  std::optional<Quick> quick;
};

// Returns the bytes of one item of a buffer.
int ItemBytes(const Declaration& declaration, const Buffer& buffer);

}  // namespace warpsweep::declared
