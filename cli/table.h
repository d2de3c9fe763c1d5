#pragma once

#include <string>
#include <vector>

namespace warpsweep {

using Row = std::vector<std::string>;

// Rows in aligned columns, each line indented by `indent`.
std::string Table(const std::vector<Row>& rows, size_t indent = 0);

// To standard output, without control characters that a name or a log may hold.
void Print(const std::string& text);

// A line on standard error.
void Say(const std::string& text);

}  // namespace warpsweep
