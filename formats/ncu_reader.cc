#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "formats/ncu.h"

namespace warpsweep {
namespace {

using Words = std::vector<std::string>;

// To seconds or bytes. Old versions write "usecond", and new ones "us".
double Scale(std::string_view unit) {
  static const std::map<std::string, double, std::less<>> kScales{
      {"nsecond", 1e-9}, {"ns", 1e-9},   {"usecond", 1e-6}, {"us", 1e-6},   {"msecond", 1e-3},
      {"ms", 1e-3},      {"Kbyte", 1e3}, {"Mbyte", 1e6},    {"Gbyte", 1e9}, {"Tbyte", 1e12},
      {"KB", 1e3},       {"MB", 1e6},    {"GB", 1e9},       {"TB", 1e12}};
  const auto found = kScales.find(unit);
  return found == kScales.end() ? 1 : found->second;
}

// ncu prints numbers in its user's locale, and never with three decimals.
void AddMetric(const std::string& name, std::string_view unit, std::string value,
               NcuLaunch& launch) {
  value = value.substr(0, value.find(" ("));  // A count of instances may follow.
  const size_t mark = value.find_last_of(".,");
  const bool grouped =
      value.size() - mark == 4 && value.find_first_of(".,") <= 3 && !value.starts_with('0');
  const bool decimal = mark != std::string::npos && !grouped;
  std::string plain;
  for (size_t i = 0; i < value.size(); ++i) {
    if (decimal && i == mark) plain += '.';
    if (value[i] != '.' && value[i] != ',' && value[i] != '\'') plain += value[i];
  }
  if (double number = 0; absl::SimpleAtod(plain, &number) && std::isfinite(number))
    launch.metrics[Lower(name)] = number * Scale(unit);
}

// A spreadsheet may have saved it with fewer quotes, or with another separator.
Words CsvFields(std::string_view line, char separator) {
  Words fields(1);
  bool quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"' && quoted && line.substr(i + 1).starts_with('"')) {
      fields.back() += line[i++];
    } else if (line[i] == '"') {
      quoted = !quoted;
    } else if (line[i] == separator && !quoted) {
      fields.emplace_back();
    } else {
      fields.back() += line[i];
    }
  }
  for (std::string& field : fields) field = Trim(field);
  return fields;
}

size_t Column(const Words& head, const char* name) {
  return std::ranges::find(head, name, Lower) - head.begin();
}

// 0 unless the line is the head of a table.
char SeparatorOf(std::string_view line) {
  if (Lower(line).find("kernel name") == std::string::npos) return 0;
  for (const char separator : {',', ';', '	'}) {
    const Words head = CsvFields(line, separator);
    if (std::max(Column(head, "id"), Column(head, "kernel name")) < head.size()) return separator;
  }
  return 0;
}

// The details page has a row for each metric. The raw page has a column, and a row of units.
void ParseTable(std::span<const std::string_view> lines, std::vector<NcuLaunch>& launches) {
  const char separator = SeparatorOf(lines.front());
  const Words head = CsvFields(lines.front(), separator);
  const size_t id = Column(head, "id");
  const size_t kernel = Column(head, "kernel name");
  const size_t name = Column(head, "metric name");
  const size_t unit = Column(head, "metric unit");
  const size_t value = Column(head, "metric value");
  Words units(head.size());
  std::string last_id;
  for (const std::string_view line : lines.subspan(1)) {
    const Words row = CsvFields(line, separator);
    if (row.size() <= std::max(id, kernel)) continue;
    if (last_id.empty() && row[id].empty() && row.size() == head.size() && !Join(row, "").empty())
      units = row;
    if (double number = 0; !absl::SimpleAtod(row[id], &number)) continue;
    if (std::exchange(last_id, row[id]) != row[id] || launches.back().kernel != row[kernel])
      launches.push_back({row[kernel]});
    if (name == head.size()) {
      for (size_t c = 0; c < std::min(row.size(), head.size()); ++c)
        AddMetric(head[c], units[c], row[c], launches.back());
    } else if (std::max({name, unit, value}) < row.size()) {
      AddMetric(row[name], row[unit], row[value], launches.back());
    }
  }
}

// Runs that were appended to one file each have a head, and count their launches from 0.
std::vector<NcuLaunch> ParseCsv(std::span<const std::string_view> lines) {
  std::vector<NcuLaunch> launches;
  for (auto head = lines.begin(); head != lines.end();) {
    const auto next = std::find_if(head + 1, lines.end(), SeparatorOf);
    ParseTable({head, next}, launches);
    head = next;
  }
  return launches;
}

// A name, a unit and a value. Of the metrics that count, only those with one-word names lack a
// unit.
void ParseTextMetric(std::string_view line, NcuLaunch& launch) {
  Words words = absl::StrSplit(std::string(line), absl::ByAnyChar(" \t"), absl::SkipEmpty());
  if (words.size() > 2 && words.back().starts_with('(')) words.pop_back();
  if (words.size() < 2) return;
  const std::string value = words.back();
  words.pop_back();
  std::string unit;
  if (words.size() > 1) {
    unit = words.back();
    words.pop_back();
  }
  AddMetric(Join(words, " "), unit, value, launch);
}

std::vector<NcuLaunch> ParseText(std::span<const std::string_view> lines) {
  std::vector<NcuLaunch> launches;
  for (const std::string_view line : lines) {
    const size_t context = line.find(", Context ");
    if (context != std::string_view::npos &&
        line.find(", Stream ", context) != std::string_view::npos) {
      // Then come the grid in new versions, and a date in old ones.
      std::string_view kernel = line.substr(0, context);
      const size_t grid = kernel.rfind(")x(");
      kernel = kernel.substr(
          0, grid != std::string_view::npos ? kernel.rfind(" (", grid) : kernel.rfind(", "));
      launches.push_back({std::string(kernel)});
    } else if (!launches.empty()) {
      ParseTextMetric(line, launches.back());
    }
  }
  return launches;
}

}  // namespace

std::vector<NcuLaunch> ParseNcuReport(std::string_view text) {
  if (text.starts_with("NVR")) {
    throw BadInput(
        "it is a binary report; print it with `ncu --import FILE --page raw --csv`, and read that");
  }
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw BadInput("it is UTF-16; save it in UTF-8");
  std::vector<std::string_view> lines;
  std::string error;
  for (const absl::string_view part :
       absl::StrSplit(absl::string_view(text.data(), text.size()), absl::ByAnyChar("\r\n"))) {
    const std::string_view line(part.data(), part.size());
    if (line.starts_with("==ERROR==") && error.empty()) error = Trim(line.substr(9));
    if (!line.empty() && !line.starts_with("==")) lines.push_back(line);
  }
  const auto head = std::ranges::find_if(lines, SeparatorOf);
  std::vector<NcuLaunch> launches =
      head != lines.end() ? ParseCsv({head, lines.end()}) : ParseText(lines);
  if (!launches.empty()) return launches;
  if (!error.empty())
    throw BadInput("it holds no launch, since ncu said: {}", Printable(error, 600));
  throw BadInput("it holds no launch; give what ncu prints, as text or with --csv");
}

}  // namespace warpsweep
