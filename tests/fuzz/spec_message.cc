// Any message that a client sends is refused, or gives a spec that works.

#include "spec/spec.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const google::protobuf::LogSilencer silencer;
  warpsweep::v1::KernelSpec message;
  if (!message.ParseFromArray(data, static_cast<int>(size))) return 0;
  try {
    const warpsweep::Spec spec(message);
    spec.Fingerprint();
    spec.UnusedParameters();
    const warpsweep::Point last{0, spec.space().algorithms()[0].At(spec.space().size() - 1)};
    spec.MakeDomain().Identify(last);
    const warpsweep::v1::Variant variant = spec.space().ToVariant(last);
    spec.Compile(variant);
    for (const auto& buffer : spec.Flatten(variant, spec.Workloads()[0]).buffers) {
      std::array<std::byte, 64> start{};
      if (buffer.fill) Generate(*buffer.fill, 0, start);
    }
  } catch (const warpsweep::Error&) {
    return 0;
  }
  return 0;
}
