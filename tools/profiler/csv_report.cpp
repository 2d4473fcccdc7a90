#include "csv_report.h"

#include <fmt/format.h>

#include <array>
#include <cstring>

namespace kukri::profiler {
namespace {

/// A cell that a spreadsheet shows as it is and never takes for a formula.
std::string text_cell(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of(",;\"\t\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

/// Empty for what was not measured.
std::string measured(bool known, double value) { return known ? fmt::format("{:.6g}", value) : ""; }

struct Cell {
  const char* column;
  std::string text;

  template <class T>
  Cell(const char* name, const T& value) : column(name), text(fmt::format("{}", value)) {}
};

std::vector<Cell> cells_of(int number, const Problem& problem, const Result& result) {
  const Config& config = result.plan.config;
  const bool timed = result.microseconds > 0;
  std::vector<Cell> cells{{"Problem", number},
                          {"Suite", text_cell(problem.suite)},
                          {"Name", text_cell(problem.name)},
                          {"Disposition", std::array{"passed", "incorrect", "failed",
                                                     "not_supported"}[static_cast<int>(result.disposition)]},
                          {"m", problem.m},
                          {"n", problem.n},
                          {"k", problem.k},
                          {"A", to_string(problem.a)},
                          {"B", to_string(problem.b)},
                          {"C", to_string(problem.c)},
                          {"D", to_string(problem.d)},
                          {"alpha", problem.alpha},
                          {"beta", problem.beta},
                          {"batch_count", problem.batch_count},
                          {"accum", name_of(problem.accumulator())}};
  for (const library::ConfigField& field : library::config_fields())
    cells.emplace_back(field.name, field.print(config));
  cells.insert(cells.end(),
               {{"resident_clusters", result.plan.resident_clusters},
                {"workspace_bytes", result.plan.workspace_bytes},
                {"registers", result.resources.registers},
                {"spilled_bytes", result.resources.spilled_bytes},
                {"Screened_Runtime", measured(result.screened_microseconds > 0, result.screened_microseconds / 1000)},
                {"cuBLAS_Runtime", measured(result.peer_microseconds > 0, result.peer_microseconds / 1000)},
                {"Ratio", measured(result.ratio() > 0, result.ratio())},
                {"Runtime", measured(timed, result.microseconds / 1000)},
                {"GFLOPs", measured(timed, timed ? problem.flops() / result.microseconds / 1000 : 0)}});
  return cells;
}

}  // namespace

CsvReport::CsvReport(const std::string& output)
    : path_(output.substr(0, output.size() - (output.ends_with(".csv") ? 4 : 0)) + ".gemm.csv"), file_(path_) {
  std::vector<std::string> header;
  for (const Cell& cell : cells_of(0, {}, {})) header.emplace_back(cell.column);
  write_line(header);
}

void CsvReport::write(const Problem& problem, const std::vector<Result>& results) {
  ++problems_;
  for (const Result& result : results) {
    std::vector<std::string> row;
    for (Cell& cell : cells_of(problems_, problem, result)) row.push_back(std::move(cell.text));
    write_line(row);
  }
}

void CsvReport::write_line(const std::vector<std::string>& cells) {
  if (file_) file_ << fmt::format("{}\n", fmt::join(cells, ",")) << std::flush;
  if (!file_) throw std::runtime_error(fmt::format("cannot write {}: {}", path_, std::strerror(errno)));
}

}  // namespace kukri::profiler
