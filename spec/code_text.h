#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

// What of a user's text may enter generated code and the compiler's options.
namespace warpsweep::spec {

bool IsIdentifier(std::string_view text);

// A type, name or simple expression of C++: nothing that ends a line, a statement or a string, or
// starts a comment or a directive.
bool IsPlainCode(std::string_view text);

// A relative name that can stand between the quotes of an #include or a #line.
bool IsIncludeName(std::string_view text);

// Calls `visit` with the parts of a text, which are its words and what lies between them.
void ForEachPart(std::string_view text, const std::function<void(std::string_view, bool)>& visit);

// An option as NVRTC spells it; nothing for one of nvcc's that has no bearing on device code.
// Throws for one that is not on the allow-list, where none names a file.
std::optional<std::string> NormalizeOption(std::string_view option);

}  // namespace warpsweep::spec
