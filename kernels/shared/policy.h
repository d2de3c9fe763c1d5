#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/shared/declaration.h"

// Turns a declaration's table of knobs into a variant's policy: its text, selector and statements.
namespace warpsweep::declared {

// Does the work of Family::Resolve.
std::optional<Policy> PolicyOf(const Declaration& declaration, const v1::Variant& variant);

// Returns whether a selector is that of a variant which is screened with fewer kernels.
bool IsLean(const std::string& selector);

// Returns the selector of the base as it is screened, for a family with lean variants.
std::string LeanBase();

// Returns the statements that turn CUB's default `policy` into the variant's. They set the same
// fields as its selector does.
std::vector<std::string> ExportedStatements(const Declaration& declaration,
                                            const v1::Variant& variant);

// Defines the templates that the selectors of a quick family name. They need the alias `Default`.
std::string SelectorTemplates(const Declaration& declaration);

// Returns a C++ expression for each parameter's value in `policy`, as kSurveySymbol has them.
std::vector<std::string> ReadBack(const Declaration& declaration);

}  // namespace warpsweep::declared
