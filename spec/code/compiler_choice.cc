// Decides whether NVRTC, nvcc or both may build a spec's code.

#include <algorithm>

#include "spec/code/code.h"

namespace warpsweep::spec {
namespace {

// Returns a word by which the source could mean one thing to NVRTC and another to nvcc, or an empty
// string.
std::string TellsCompilersApart(const Words& words) {
  const auto first_of = [&](std::initializer_list<const char*> list) {
    const auto* found = std::ranges::find_if(list, [&](auto* w) { return words.contains(w); });
    return found == list.end() ? "" : *found;
  };
  std::string macro =
      first_of({"__CUDACC_RTC__", "__NVCC__", "__GNUC__", "__linux__", "__linux", "__unix__",
                "__x86_64__", "__aarch64__", "__has_include", "__SIZEOF_INT128__", "CUDA_VERSION",
                "CUB_VERSION", "CCCL_VERSION", "THRUST_VERSION", "__GLIBCXX__"});
  if (!macro.empty()) return macro;
  // These are long for nvcc and long long for NVRTC, which only overloads and templates can see.
  if (*first_of({"long", "template", "decltype", "is_same", "is_same_v", "same_as"}) == 0)
    return "";
  return first_of({"int64_t", "uint64_t", "intptr_t", "uintptr_t", "intmax_t", "uintmax_t",
                   "int_least64_t", "uint_least64_t", "int_fast16_t", "uint_fast16_t",
                   "int_fast32_t", "uint_fast32_t", "int_fast64_t", "uint_fast64_t", "INT64_C",
                   "UINT64_C", "INT64_MAX", "UINT64_MAX", "INT64_MIN"});
}

}  // namespace

CompilerChoice Code::ChooseCompilers() const {
  // NVRTC's side of the worker takes a cubin too, and needs no host compiler.
  if (message_.has_cubin()) return {Compilers::kOnlyNvrtc};
  const std::string& asked = message_.compiler().text();
  const std::string needs_nvcc = has_launcher_          ? "a launcher is host code"
                                 : has_blobs_           ? "the headers are too many for NVRTC"
                                 : options_.relocatable ? "only nvcc links device code"
                                 : options_.only_nvcc.empty()
                                     ? ""
                                     : "only nvcc has the option " + options_.only_nvcc;
  const bool wants_nvrtc = asked == "nvrtc" && !(reference_ && has_launcher_);
  if (wants_nvrtc && !needs_nvcc.empty()) {
    throw BadAt(message_.compiler().where(), "NVRTC cannot build this, since {}; choose nvcc",
                needs_nvcc);
  }
  if (!options_.only_nvrtc.empty() && (asked == "nvcc" || !needs_nvcc.empty())) {
    throw BadAt(message_.where(), "nvcc must build this, and lacks the option {}; leave it out",
                options_.only_nvrtc);
  }
  if (wants_nvrtc) return {Compilers::kOnlyNvrtc};
  if (asked == "nvcc") return {Compilers::kOnlyNvcc};
  if (!needs_nvcc.empty()) return {Compilers::kOnlyNvcc, needs_nvcc};
  if (!options_.only_nvrtc.empty())
    return {Compilers::kOnlyNvrtc, "only NVRTC has the option " + options_.only_nvrtc};
  const std::string word = TellsCompilersApart(words_);
  if (word.empty()) return {};
  return {Compilers::kPreferNvcc,
          fmt::format("the source has {}, which means something else to NVRTC", word)};
}

}  // namespace warpsweep::spec
