// Any bytes are read or refused: as a .npy file, or as a spec in the working folder.

#include "formats/spec/spec_file.h"

#include "formats/spec/npy.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  std::string bytes(data, size);
  try {
    if (warpsweep::spec::IsNpy(bytes)) {
      warpsweep::spec::FindNpyArray(bytes, bytes.size());
    } else {
      warpsweep::ParseSpec(bytes, "job");
    }
  } catch (const warpsweep::Error&) {
    return 0;
  }
  return 0;
}
