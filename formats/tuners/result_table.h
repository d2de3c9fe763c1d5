#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/space/value.h"
#include "core/space/workload.h"
#include "formats/document.h"
#include "warpsweep/v1/recording.pb.h"

namespace warpsweep {

// Holds another tool's results on one workload, with a row for each configuration that it tried.
struct ResultTable {
  struct Row {
    std::vector<Value> values;  // Holds one value for each parameter.
    std::optional<v1::Failure> failure;
    std::vector<double> seconds;  // The times come from the file unchecked.
  };

  std::string kernel;  // `kernel` and `gpu` are empty if the file does not name them.
  std::string gpu;
  std::vector<std::string> parameters;
  Workload workload;  // The workload has no axes if the file gives none.
  std::vector<Row> rows;
  std::set<std::string> other_objectives;  // Lists what the tool tuned for besides time.
};

// Appends a row with the values in the object `configuration`, and returns it. The first row names
// the table's parameters. Throws bad input if a later row has other parameters.
ResultTable::Row& AddRow(const Node& configuration, ResultTable& table);

// Returns the strings in a list, or the one string that the node holds. Skips blank strings.
std::vector<std::string> ReadNames(const Node& node);

// Returns the value that an object gives each parameter. Lists and null become strings. Throws bad
// input if a parameter has no value.
std::vector<Value> ReadValues(const Node& object, const std::vector<std::string>& parameters);

// Reads a number, or a string that holds a number. Returns NaN for anything else.
double ReadNumber(const Node& node);

// Returns the samples in seconds, or the single time if there are no samples. A single time that is
// present but invalid discredits the samples, and is returned in their place.
std::vector<double> ReadTimes(const Node& samples, double sample_unit, const Node& time,
                              double time_unit);

// Returns a recording that still lacks its base. Rows with invalid times become failures. Among
// repeated rows, the first that works is kept.
v1::Recording ToRecording(const ResultTable& table);

}  // namespace warpsweep
