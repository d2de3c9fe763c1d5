#include "formats/spec/writers/launch_advice.h"

#include <algorithm>

#include "core/text.h"
#include "spec/code/code_text.h"
#include "spec/expression/expression.h"

namespace warpsweep {
namespace {

// Returns nullopt unless the text needs no names.
std::optional<spec::Object> ConstantOf(const std::string& text) {
  try {
    return spec::Expression(text, {}).Evaluate();
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Works out as much of an expression as is plain to see.
std::string Simplified(const std::string& text) {
  if (const auto value = ConstantOf(text)) return value->ToString();
  const size_t test = text.find(" if ");
  const size_t otherwise = text.find(" else ", test);
  if (otherwise == std::string::npos) return text;
  const auto holds = ConstantOf(text.substr(test + 4, otherwise - test - 4));
  if (!holds) return text;
  return Simplified(holds->IsTrue() ? text.substr(0, test) : text.substr(otherwise + 6));
}

class LaunchSpeller {
 public:
  LaunchSpeller(const Spec& spec, const v1::Variant& variant) : spec_(spec), variant_(variant) {}

  // Returns the parts of the launch in a fixed order. A part that the spec lacks is empty.
  std::vector<std::string> Parts(const v1::SpecLaunch& launch) const {
    const std::string registers = Spelt(spec_.message().max_registers());
    return {
        spec_.Compile(variant_).callees.front().name,
        Sides("grid", launch.grid()),
        Sides("block", launch.block()),
        Sides("cluster", launch.cluster()),
        launch.has_shared_bytes() ? Spelt(launch.shared_bytes()) + " bytes of shared memory" : "",
        launch.has_carveout()
            ? "cudaFuncAttributePreferredSharedMemoryCarveout = " + Spelt(launch.carveout())
            : "",
        registers.empty() || registers == "0"
            ? ""
            : "its file compiled with -maxrregcount=" + registers};
  }

 private:
  std::string Spelt(const v1::SpecText& expression) const {
    std::string text;
    spec::ForEachPart(expression.text(), [&](std::string_view part, bool /*word*/) {
      const auto& scalars = spec_.message().scalars();
      const auto scalar = std::ranges::find(scalars, part, &v1::SpecDefinition::name);
      if (const auto value = variant_.params().fields().find(std::string(part));
          value != variant_.params().fields().end()) {
        text += ToString(FromProto(value->second));
      } else if (scalar != scalars.end() && spec_.ReadsParameters(scalar->value())) {
        text += "(" + Spelt(scalar->value()) + ")";
      } else {
        text += part;
      }
    });
    return Simplified(text);
  }

  std::string Sides(const char* what,
                    const google::protobuf::RepeatedPtrField<v1::SpecText>& sides) const {
    std::vector<std::string> texts;
    for (const v1::SpecText& side : sides) texts.push_back(Spelt(side));
    if (texts.empty()) return "";
    return fmt::format(fmt::runtime(texts.size() == 1 ? "{} = {}" : "{} = ({})"), what,
                       Join(texts));
  }

  const Spec& spec_;
  const v1::Variant& variant_;
};

}  // namespace

std::string LaunchAdvice(const Spec& spec, const v1::Variant& winner) {
  const auto& phases = spec.message().phases();
  if (phases.size() != 1 || phases[0].steps_size() != 1 || !phases[0].steps(0).has_launch())
    return "";
  const v1::SpecLaunch& launch = phases[0].steps(0).launch();
  const std::vector<std::string> before = LaunchSpeller(spec, spec.base()).Parts(launch);
  std::vector<std::string> after = LaunchSpeller(spec, winner).Parts(launch);
  for (size_t i = 0; i < after.size(); ++i) {
    if (after[i] == before[i]) after[i].clear();
  }
  std::erase(after, "");
  return Printable(Join(after), 2000);
}

}  // namespace warpsweep
