#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spec/code/tokens.h"

// Finds where a source declares a kernel. It reads the text as written, and expands no macro.
namespace warpsweep::spec {

using TokenSpan = std::span<const Token>;

// The spans point into the tokens that were searched. The brackets are no part of them.
struct KernelSite {
  TokenSpan name;
  TokenSpan template_parameters;
  TokenSpan parameters;
  TokenSpan body;           // Empty for a declaration alone.
  TokenSpan launch_bounds;  // Holds all of a __launch_bounds__(...), with its brackets.
};

// Returns the last word before any template arguments: "copy" for "ns::copy<T>".
std::string_view PlainName(std::string_view callee);

// `tokens` start with an opening bracket of any kind. Returns what lies between it and its partner.
TokenSpan Bracketed(TokenSpan tokens);

// Splits a list at the commas outside all brackets. With `angles`, < and > are brackets too.
std::vector<TokenSpan> SplitList(TokenSpan list, bool angles);

// Returns the __global__ declarations of a plain name.
std::vector<KernelSite> FindKernelSites(TokenSpan tokens, std::string_view name);

// Gives each declaration of the kernel these arguments of __launch_bounds__, in place of its own.
// All lines keep their numbers.
std::string WithLaunchBounds(std::string_view source, std::string_view name,
                             std::string_view arguments);

}  // namespace warpsweep::spec
