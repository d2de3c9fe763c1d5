#include "core/units.h"

#include <absl/strings/numbers.h>

#include <array>
#include <bit>
#include <cmath>

#include "core/error.h"
#include "core/text.h"

namespace warpsweep {

uint64_t ParseSize(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](char c) { return c == ' ' || c == '_'; });
  bool power = false;
  for (const std::string_view prefix : {"2^", "2**", "1<<"}) {
    if (!power && digits.starts_with(prefix)) {
      digits.erase(0, prefix.size());
      power = true;
    }
  }
  double number = 0;
  if (!absl::SimpleAtod(digits, &number) || number != std::floor(number)) {
    throw BadInput("size {} is not a whole number; write it as 1048576, 2^20, 2**20 or 1<<20",
                   Quote(text));
  }
  const double size = power ? std::exp2(number) : number;
  if (size < 1 || size > static_cast<double>(kMaxElements)) {
    throw BadInput("size {} is out of range; give 1 to {} elements", Quote(text),
                   FormatSize(kMaxElements));
  }
  return static_cast<uint64_t>(size);
}

std::string FormatSize(uint64_t size) {
  if (size >= 1024 && std::has_single_bit(size)) return fmt::format("2^{}", std::countr_zero(size));
  return std::to_string(size);
}

double ParseDuration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 8> kUnits{{{"ms", 1e-3},
                                                                       {"s", 1},
                                                                       {"sec", 1},
                                                                       {"m", 60},
                                                                       {"min", 60},
                                                                       {"h", 3600},
                                                                       {"d", 86400},
                                                                       {"", 1}}};
  const std::string lowered = Lower(Trim(text));
  for (const auto& [unit, seconds] : kUnits) {
    double number = 0;
    if (lowered.ends_with(unit) &&
        absl::SimpleAtod(lowered.substr(0, lowered.size() - unit.size()), &number) &&
        std::isfinite(number) && number > 0) {
      return number * seconds;
    }
  }
  throw BadInput("{} is not a positive duration; write it as 60s, 500ms, 5m, 2h or 30d",
                 Quote(text));
}

std::string FormatDuration(double seconds) {
  if (seconds < 1e-4) return fmt::format("{:.2f} us", seconds * 1e6);
  if (seconds < 1e-2) return fmt::format("{:.1f} us", seconds * 1e6);
  if (seconds < 1) return fmt::format("{:.1f} ms", seconds * 1e3);
  if (seconds < 600) return fmt::format("{:.1f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} min", seconds / 60);
  if (seconds < 172800) return fmt::format("{:.1f} h", seconds / 3600);
  return fmt::format("{:.0f} days", seconds / 86400);
}

std::string FormatCount(uint64_t count) {
  std::string text = std::to_string(count);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string ParseArch(std::string_view text) {
  std::string digits = Lower(Trim(text));
  if (digits.starts_with("sm")) digits.erase(0, 2);
  std::erase_if(digits, [](char c) { return c == '_' || c == '.' || c == '-'; });
  int number = 0;
  if (!absl::SimpleAtoi(digits, &number) || number < 10 || number > 999) {
    throw BadInput("{} is not an architecture; write it as sm_90", Quote(text));
  }
  return fmt::format("sm_{}", number);
}

int ArchNumber(std::string_view arch) {
  int number = 0;
  const bool parsed =
      arch.starts_with("sm_") && absl::SimpleAtoi(std::string(arch.substr(3)), &number);
  return parsed ? number : 0;
}

}  // namespace warpsweep
