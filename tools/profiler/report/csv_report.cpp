#include "report/csv_report.h"

#include <cstring>
#include <filesystem>
#include <map>

#include "input/words.h"

namespace kukri::profiler {
namespace {

/// A cell that a spreadsheet shows as it is and never takes for a formula.
std::string text_cell(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of(",;\"\t\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

}  // namespace

CsvReport::CsvReport(const Outputs& outputs) : outputs_(outputs) {
  const Record blank = make_record({.problem = {.operation = outputs.operation}}, {}, {});
  std::vector<std::string> cells;
  cells.reserve(outputs.tags.size() + blank.size());
  for (const auto& [column, value] : outputs.tags) cells.push_back(text_cell(column));
  for (const auto& column : blank.items()) cells.push_back(column.key());
  header_ = fmt::format("{}", fmt::join(cells, ","));
  opening_ = header_ + "\n";

  if (!outputs.appends || !std::filesystem::is_regular_file(outputs.csv)) return;
  std::ifstream old(outputs.csv, std::ios::binary);
  // There is room for a byte order mark and a line's end.
  std::string first(header_.size() + 5, '\0');
  first.resize(old.read(first.data(), std::ssize(first)).gcount());
  if (first.empty()) return;
  first.resize(std::min(first.find_first_of("\r\n", header_.size()), first.size()));
  if (first != header_ && first != "\xEF\xBB\xBF" + header_)
    throw UsageError("--append: {} has other columns than this run; name another file, or give the same tags",
                     outputs.csv);
  old.clear();
  opening_ = old.seekg(-1, std::ios::end).get() == '\n' ? "" : "\n";
}

void CsvReport::write(const Record& record) {
  std::vector<std::string> cells;
  cells.reserve(outputs_.tags.size() + record.size());
  for (const auto& [column, value] : outputs_.tags) cells.push_back(text_cell(value));
  for (const Record& value : record) cells.push_back(value.is_string() ? text_cell(to_text(value)) : to_text(value));
  const std::string line = fmt::format("{}\n", fmt::join(cells, ","));
  if (!outputs_.csv.empty()) return write_line(line);
  kept_.emplace_back(outputs_.sorts && record["GFLOPs"].is_number() ? record["GFLOPs"].get<double>() : 0, line);
}

void CsvReport::write_line(const std::string& line) {
  if (!file_.is_open()) file_.open(outputs_.csv, outputs_.appends ? std::ios::app : std::ios::trunc);
  if (file_) file_ << std::exchange(opening_, "") + line << std::flush;
  if (!file_) throw std::runtime_error(fmt::format("cannot write {}: {}", outputs_.csv, std::strerror(errno)));
}

void CsvReport::print() const {
  const std::multimap<double, std::string, std::greater<>> lines(kept_.begin(), kept_.end());
  fmt::print("\n=============================\n\nCSV Results:\n\n{}\n", header_);
  for (const auto& [speed, line] : lines) fmt::print("{}", line);
}

}  // namespace kukri::profiler
