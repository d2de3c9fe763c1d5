#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"

// These limits bound the time and memory that any spec can cost. docs/spec.md states the same
// numbers.
namespace warpsweep::spec {

inline constexpr size_t kMaxExpressionLength = 16384;
inline constexpr size_t kMaxExpressionDepth = 100;
inline constexpr size_t kMaxListLength = 65536;  // This also limits strings.

// kMaxInnerSteps limits the evaluation of a variant's constraints or one element of a fill, and
// kMaxEvaluationSteps limits everything else.
inline constexpr int64_t kMaxInnerSteps = 100'000;
inline constexpr int64_t kMaxEvaluationSteps = 10'000'000;

// Headers beyond kMaxSourceBytes or kMaxInlineHeaders are sent as blobs, up to kMaxHeaderBytes and
// kMaxHeaders.
inline constexpr size_t kMaxSourceBytes = size_t{4} << 20;
inline constexpr size_t kMaxInlineHeaders = 1024;
inline constexpr size_t kMaxHeaderBytes = size_t{256} << 20;
inline constexpr size_t kMaxHeaders = 16384;

inline constexpr size_t kMaxMessageBytes = size_t{8} << 20;
// This limits all of a message but its files and parameters.
inline constexpr size_t kMaxDescriptionBytes = size_t{1} << 20;
inline constexpr size_t kMaxNameLength = 128;
// This limits each of parameters, buffers, steps and so on.
inline constexpr size_t kMaxItems = 256;
inline constexpr uint32_t kUsualAlignment = 256;  // cudaMalloc aligns to this many bytes.
inline constexpr size_t kMaxLoopDepth = 8;
inline constexpr size_t kMaxProgramSteps = 65536;
inline constexpr uint64_t kMaxBufferBytes = uint64_t{1} << 40;  // This limits all buffers together.
// This limits all data files together.
inline constexpr uint64_t kMaxBlobBytes = uint64_t{256} << 30;
inline constexpr uint64_t kMaxCubinBytes = uint64_t{256} << 20;

// Returns a bad-input error at a place in a user's file.
template <typename... Args>
Error BadAt(std::string_view where, fmt::format_string<Args...> format, Args&&... args) {
  return BadInput("{}{}{}", Printable(where, 400), where.empty() ? "" : ": ",
                  fmt::format(format, std::forward<Args>(args)...));
}

// Calls `work`, and rethrows any Error as bad input at `where`.
template <typename Work>
auto At(std::string_view where, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw BadAt(where, "{}", error.what());
  }
}

inline void CheckCount(std::string_view where, std::string_view what, size_t count,
                       size_t limit = kMaxItems) {
  if (count > limit) {
    throw BadAt(where, "there are more {} than the limit of {}; use fewer", what,
                FormatCount(limit));
  }
}

}  // namespace warpsweep::spec
