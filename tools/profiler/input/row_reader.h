/// @file
/// The rows of a CSV text, with their line numbers and under the limits of a table.
#pragma once

#include <csv.h>

#include <deque>
#include <string>
#include <vector>

namespace kukri::profiler {

struct TableRow {
  int line = 1;  ///< On which it starts.
  std::vector<std::string> cells;
};

/// Gives the rows one by one, up to the first fault.
class RowReader {
 public:
  static constexpr std::size_t kMostRowBytes = 1 << 20;

  RowReader(std::string_view text, char separator);
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;
  ~RowReader() { csv_free(&parser_); }

  /// Moves to the next row that is not blank. Returns false at the end, or at a fault, whose line `row()` then has.
  bool next();

  const TableRow& row() const { return row_; }
  const std::string& fault() const { return fault_; }
  bool is_past_limit() const { return is_past_limit_; }

  /// It reads a few thousand bytes ahead.
  std::size_t bytes_left() const { return rest_.size(); }

 private:
  void parse_more();
  void end_cell(std::string_view cell);
  void end_row(int ending);
  void refuse(std::string limit);

  csv_parser parser_{};
  std::string_view rest_;
  TableRow row_;
  std::deque<TableRow> ready_;
  TableRow open_;
  std::size_t open_bytes_ = 0;  ///< Since the piece in which the row started.
  int open_lines_ = 1;
  int last_ending_ = 0;
  bool is_past_limit_ = false;
  std::string fault_;
};

}  // namespace kukri::profiler
