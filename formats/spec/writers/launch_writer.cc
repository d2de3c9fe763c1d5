#include "formats/spec/writers/launch_writer.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <set>

#include "core/results/result.h"
#include "core/space/space.h"
#include "core/text.h"
#include "formats/spec/writers/source_copy.h"
#include "spec/limits.h"

namespace warpsweep {
namespace {

constexpr const char* kHead = R"(
// The rest needs nvcc.{options}
#include <cuda_runtime.h>

#include <atomic>
#include <cmath>
#include <cstdint>
#include <type_traits>

// The copies hold functions that nothing here calls.
#pragma GCC system_header
#pragma nv_diagnostic push
#pragma nv_diag_suppress 177
{copies}#pragma nv_diagnostic pop
)";

constexpr const char* kSupport = R"(
namespace detail {

struct Card {
  int device = 0;
  int model = -1;
  int sm_count = 0;
};

// The driver is asked about each device only once.
static inline cudaError_t CurrentCard(Card& card) {
  static std::atomic<int> known[256];
  if (const cudaError_t error = cudaGetDevice(&card.device)) return error;
  int packed = card.device < 256 ? known[card.device].load(std::memory_order_relaxed) : 0;
  if (packed == 0) {
    cudaDeviceProp found;
    if (const cudaError_t error = cudaGetDeviceProperties(&found, card.device)) return error;
    packed = (FindModel(10 * found.major + found.minor, found.name) + 1) << 16 | found.multiProcessorCount;
    if (card.device < 256) known[card.device].store(packed, std::memory_order_relaxed);
  }
  card.model = (packed >> 16) - 1;
  card.sm_count = packed & 0xffff;
  return cudaSuccess;
}

inline double Modulo(double a, double b) { return a - b * std::floor(a / b); }
inline double And(double a, double b) { return a != 0 ? b : a; }
inline double Or(double a, double b) { return a != 0 ? a : b; }

// The driver refuses a side of 0, which stands for one that is out of range.
inline unsigned Side(double side) { return side >= 1 && side < 0x1p32 ? static_cast<unsigned>(side) : 0; }
inline dim3 Sides(double x = 1, double y = 1, double z = 1) { return {Side(x), Side(y), Side(z)}; }

inline bool Aligned(const volatile void* address, std::uintptr_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

struct Geometry {
  dim3 grid;
  dim3 block;
  dim3 cluster;
  double shared_bytes;
  bool cooperative;
};

template <int Copy, class... Parameters, class... Arguments>
static cudaError_t Run(void (*kernel)(Parameters...), const Card& card, const Geometry& geometry,
                       cudaStream_t stream, const Arguments&... arguments) {
  // A kernel must ask for more than 48 KiB of shared memory, once on each device.
  thread_local int prepared = -1;
  const unsigned clustered = geometry.cluster.x * geometry.cluster.y * geometry.cluster.z;
  if (prepared != card.device && (geometry.shared_bytes > 0 || clustered > 8)) {
    cudaFuncAttributes own{};
    int most = 0;
    cudaError_t error = cudaFuncGetAttributes(&own, kernel);
    if (!error) error = cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, card.device);
    most -= static_cast<int>(own.sharedSizeBytes);
    if (!error) error = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most);
    if (!error && clustered > 8) error = cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    if (error) return error;
    prepared = card.device;
  }
  cudaLaunchAttribute attributes[2]{};
  cudaLaunchConfig_t config{geometry.grid, geometry.block, static_cast<size_t>(geometry.shared_bytes), stream, attributes, 0};
  if (clustered != 1) {
    attributes[0].id = cudaLaunchAttributeClusterDimension;
    attributes[config.numAttrs++].val.clusterDim = {geometry.cluster.x, geometry.cluster.y, geometry.cluster.z};
  }
  if (geometry.cooperative) {
    attributes[config.numAttrs].id = cudaLaunchAttributeCooperative;
    attributes[config.numAttrs++].val.cooperative = 1;
  }
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

template <class Launcher, class... Arguments>
static cudaError_t Call(Launcher launcher, cudaStream_t stream, const Arguments&... arguments) {
  if constexpr (!std::is_invocable_v<Launcher, Arguments...> && std::is_invocable_v<Launcher, Arguments..., cudaStream_t>) {
    return Call(launcher, stream, arguments..., stream);
  } else if constexpr (std::is_same_v<decltype(launcher(arguments...)), cudaError_t>) {
    return launcher(arguments...);
  } else if constexpr (std::is_enum_v<decltype(launcher(arguments...))>) {
    return static_cast<long long>(launcher(arguments...)) == 0 ? cudaGetLastError() : cudaErrorUnknown;
  } else {
    launcher(arguments...);
    return cudaGetLastError();
  }
}
)";

constexpr const char* kLaunch = R"(
}}  // namespace detail

// Launches the best variant for the shape on the current device. After the stream come the
// arguments {labels}.
// The winners are proven on a {cache} cache, with buffers that are aligned to {alignment} bytes.
{head}static cudaError_t Launch(const Shape& shape, cudaStream_t stream{parameters}) {{
  detail::Card card;
  if (const cudaError_t error = detail::CurrentCard(card)) return error;
  [[maybe_unused]] const int variant = {aligned} ? detail::Choose(card.model, shape) : 0;
{cases}  return cudaErrorInvalidValue;  // The code depends on the shape, and has no copy for this one.
}}
)";

std::string Comment(const std::string& text) {
  return absl::StrReplaceAll(Printable(text, 1000), {{"\n", " "}, {"\\", "/"}, {"??", "?"}});
}

// Gathers one copy of the source and one starting function for each distinct variant.
class LaunchWriter {
 public:
  LaunchWriter(const Spec& spec, const Selection& selection, const std::string& name_space)
      : spec_(spec), selection_(selection), name_space_(name_space) {
    const std::vector<spec::LaunchCode::Argument> arguments =
        spec.DescribeLaunch(spec.base()).arguments;
    for (size_t a = 0; a < arguments.size(); ++a) {
      if (arguments[a].value || arguments[a].stream) continue;
      labels_.push_back(Comment(arguments[a].label));
      head_ += fmt::format("{}class A{}", head_.empty() ? "template <" : ", ", a);
      parameters_ += fmt::format(", const A{0}& a{0}", a);
      passed_ += fmt::format(", a{}", a);
      if (arguments[a].address)
        aligned_.push_back(fmt::format("detail::Aligned(a{}, {})", a, alignment()));
    }
    if (!head_.empty()) head_ += ">\n";
  }

  // Makes Launch run the variant where `condition` holds, on the workload's code.
  void Add(const Spec& on_card, const v1::Variant& variant, const Workload& workload,
           const std::string& condition) {
    const Spec bound = on_card.CompilingFor(workload);
    if (!seen_.insert(condition + bound.CodeKey(workload)).second) return;
    const spec::LaunchCode code = bound.DescribeLaunch(variant);
    const size_t copy = Number(CopySource(bound, code.compilation, kPlaceholder), copies_);
    const size_t start = Number(Body(code, copy), bodies_);
    std::string guard = condition;
    if (!code.fixed_axes.fields().empty())
      guard += (guard.empty() ? "" : " && ") + selection_.Condition(code.fixed_axes);
    complete_ = guard.empty();
    cases_ += fmt::format("  {}return detail::Start{}(shape, card, stream{});\n",
                          complete_ ? "" : "if (" + guard + ") ", start, passed_);
  }

  std::string Finish() const {
    std::string copies;
    for (size_t c = 0; c < copies_.size(); ++c)
      copies +=
          "\n" + absl::StrReplaceAll(copies_[c],
                                     {{kPlaceholder, fmt::format("{}::copy_{}", name_space_, c)}});
    std::string code;
    for (size_t s = 0; s < bodies_.size(); ++s) {
      code += fmt::format(
          "\n{}static cudaError_t Start{}([[maybe_unused]] const Shape& shape, [[maybe_unused]] "
          "const Card& card, cudaStream_t stream{}) {{\n{}}}\n",
          head_, s, parameters_, bodies_[s]);
    }
    using fmt::arg;
    std::string launch = fmt::format(
        kLaunch, arg("labels", labels_.empty() ? "of the kernel, which has none" : Join(labels_)),
        arg("head", head_), arg("cache", spec_.message().warm_cache() ? "warm" : "cold"),
        arg("alignment", alignment()), arg("parameters", parameters_),
        arg("aligned", aligned_.empty() ? "true" : Join(aligned_, " && ")), arg("cases", cases_));
    if (complete_)
      launch.replace(launch.rfind("  return cudaErrorInvalidValue;"), std::string::npos, "}\n");
    std::vector<std::string> options = spec_.options().flags;
    std::ranges::copy(spec_.options().nvcc_flags, std::back_inserter(options));
    return fmt::format(
               kHead,
               arg("options", options.empty() ? ""
                                              : " The winners are proven with its options " +
                                                    Comment(Join(options, " ")) + "."),
               arg("copies", copies)) +
           fmt::format("\nnamespace {0} {{\n{1}{2}\n}}  // namespace {0}\n", name_space_, kSupport,
                       WithoutMacros(selection_.MemberNames(), code + launch));
  }

 private:
  static constexpr const char* kPlaceholder = "WARPSWEEP_NAMESPACE_OF_COPY";

  static size_t Number(const std::string& text, std::vector<std::string>& all) {
    const size_t number = std::ranges::find(all, text) - all.begin();
    if (number == all.size()) all.push_back(text);
    return number;
  }

  uint32_t alignment() const {
    return spec_.message().alignment() == 0 ? spec::kUsualAlignment : spec_.message().alignment();
  }

  std::string Body(const spec::LaunchCode& code, size_t copy) const {
    std::string text =
        "  [[maybe_unused]] const int sm_count = card.sm_count;\n  [[maybe_unused]] const auto "
        "axis_elements = shape.elements;\n";
    for (const std::string& axis : spec_.ShapeAxes())
      text +=
          fmt::format("  [[maybe_unused]] const auto axis_{} = {};\n", axis, selection_.Axis(axis));
    for (const std::string& scalar : code.scalars) text += fmt::format("  {}\n", scalar);
    std::string arguments;
    for (size_t a = 0; a < code.arguments.size(); ++a)
      arguments += ", " + (code.arguments[a].stream
                               ? "stream"
                               : code.arguments[a].value.value_or(fmt::format("a{}", a)));
    if (code.compilation.callees.front().launcher)
      return text + fmt::format("  return Call(copy_{}::warpsweep_callee(), stream{});\n", copy,
                                arguments);
    return text + fmt::format(
                      "  const Geometry geometry{{Sides({}), Sides({}), Sides({}), {}, {}}};\n  "
                      "return Run<{}>(copy_{}::warpsweep_callee(), card, geometry, stream{});\n",
                      Join(code.grid), Join(code.block), Join(code.cluster), code.shared_bytes,
                      code.cooperative, copy, copy, arguments);
  }

  const Spec& spec_;
  const Selection& selection_;
  const std::string& name_space_;
  // These describe the arguments that a caller passes.
  std::vector<std::string> labels_;
  std::vector<std::string> aligned_;
  std::string head_;
  std::string parameters_;
  std::string passed_;

  std::set<std::string> seen_;
  std::vector<std::string> copies_;
  std::vector<std::string> bodies_;
  std::string cases_;
  bool complete_ = false;  // The last case has no condition.
};

}  // namespace

std::string FormatLaunch(const Spec& spec, const std::vector<v1::Answer>& answers,
                         const Selection& selection, const std::string& name_space) {
  LaunchWriter writer(spec, selection, name_space);
  std::vector<Workload> all = spec.Workloads();
  for (size_t m = 0; m < answers.size(); ++m) {
    const v1::Answer& answer = answers[m];
    const Spec on_card = spec.OnCard(static_cast<int>(answer.environment().gpu().sm_count()));
    const auto add = [&](const v1::Result& result) {
      const size_t number = selection.NumberOf(answer, result);
      for (const Workload& workload : WorkloadsOf(result)) {
        all.push_back(workload);
        if (number == 0) continue;
        writer.Add(on_card, result.variant() == kBase ? answer.base() : VariantOf(result), workload,
                   fmt::format("card.model == {} && variant == {}", m, number));
      }
    };
    for (const v1::ShapeWinner& winner : selection.Table(answer)) {
      // A caller who has sizes gives one, so it never gets the winner for all sizes together.
      if (winner.bands().empty()) add(winner.result());
      for (const v1::Band& band : winner.bands()) add(band.result());
    }
  }
  for (const Workload& workload : all) writer.Add(spec, spec.base(), workload, "");
  return writer.Finish();
}

}  // namespace warpsweep
